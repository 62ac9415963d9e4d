#version 330 core
// A far Orn: one point, on which point.frag paints the outline of its body.
#include "common/scene.glsl"
#include "common/light.glsl"
#include "orns/orn.glsl"

uniform vec2 u_pixels;   // of the view
uniform float u_margin;  // pixels by which the viewport is larger all round

// Lengths are in pixels from the body's middle.
flat out vec4 v_colour;
flat out vec4 v_axis;     // from a place on the point to one along the body; the beak's start and share
flat out vec4 v_outline;  // half length, half width, where it is widest, and its taper

// The pixels from the Orn's centre to the end of a short vector.
vec2 on_screen(vec3 vector) {
    vec4 moved = u_matrix * vec4(vector * in_build.x / gl_Position.w, 0.0);
    return (moved.xy - gl_Position.xy / gl_Position.w * moved.w) * u_pixels / 2.0;
}

// From 1 in the open to 0 behind a thick part of the flock. There an Orn would cost as much time
// as any, and only fill the gaps that keep those in front apart.
float unburied() {
    vec3 place = (u_to_light_map * vec4(in_position, 1.0)).xyz;
    vec3 to_eye = (u_to_light_map * vec4(u_eye, 1.0)).xyz - place;
    float through = 1.0;
    for (int i = 0; i < 3; i++) {
        float reach = 0.04 + 0.085 * float(i);  // in widths of the map
        vec3 at = place + reach * safe_normalize(to_eye);
        through *= at == clamp(at, 0.0, 1.0) ? textureLod(u_light_map, at, 0.0).g : 1.0;
    }
    // Near the eye the gaps are wide, and would show that the flock was hollow.
    return max(smoothstep(0.09, 0.17, through), 1.0 - smoothstep(0.4, 0.52, length(to_eye)));
}

void main() {
    // The mesh's half width and height, where it is widest from -1 to 1, and its taper.
    vec4 form = vec4(0.33, 0.18, -0.55, 0.75);
    if (orn_shape() == BIRD) form = vec4(0.66, 0.17 + 0.13 * sin(orn_beat()), 0.1, 2.2);
    if (orn_shape() == FISH) form = vec4(0.09, 0.2, 0.15, 0.7);
    if (orn_shape() != FISH) form = mix(form, vec4(0.16, 0.16, 0.0, 0.9), in_build.w);
    if (orn_shape() == WALKER) form = vec4(0.17, 0.24, -0.1, 0.6);
    if (orn_shape() == INSECT) form = vec4(0.2, 0.16, -0.4, 0.5);
    if (orn_shape() == DOT) form = vec4(0.5, 0.5, 0.0, 0.0);
    if (orn_shape() == PERSON) form = vec4(0.16, 0.09, 0.35, 0.5);
    if (orn_shape() >= MODEL) form = vec4(orn_model_size() * 0.65, 0.0, 0.5);
    bool snout = orn_shape() == BIRD || orn_shape() == FISH && !u_under_water;
    float beak = orn_shape() == ARROW ? 0.28 : snout ? 0.42 : 1.0;
    float nose = orn_shape() == ARROW ? 0.46 + BEAK_GROWTH * orn_pace() : 0.52;

    vec3 forward, up;
    orn_axes(forward, up);
    if (orn_shape() == PERSON) {  // Its long axis is upright.
        up = forward;
        forward = vec3(0.0, 1.0, 0.0);
    }
    vec3 centre = orn_centre() + forward * in_build.x * (nose - 0.5) / 2.0;
    vec3 to_eye = safe_normalize(u_eye - centre);
    float distance = length(u_eye - centre);
    gl_Position = to_clip(centre);

    vec2 along = on_screen(forward * (nose + 0.5) / 2.0);
    vec2 wide = on_screen(cross(up, forward) * form.x), high = on_screen(up * form.y);
    vec2 axis = safe_normalize(along + 1e-6), across = vec2(-axis.y, axis.x);
    vec2 size = vec2(
        length(vec3(length(along), dot(wide, axis), dot(high, axis))),
        length(vec2(dot(wide, across), dot(high, across))));

    // What is thinner than a pixel is drawn fainter instead, so that it does not shimmer.
    vec2 drawn = max(size, 0.8);
    float cover = sqrt(size.x * size.y / (drawn.x * drawn.y));
    // The smallest square that holds the beak, the tail and the widest part.
    vec2 box = max(abs(axis) * drawn.x + 0.16 * abs(across) * drawn.y,
                   abs(axis * form.z) * drawn.x + abs(across) * drawn.y);
    // A large point gives up the soft tips of its outline, which would cost a sixth of its time.
    float side = 2.0 * max(box.x, box.y) + 1.0 - 1.8 * smoothstep(2.0, 5.0, drawn.x);
    gl_PointSize = min(orn_shape() == DOT ? 2.0 * max(drawn.x, drawn.y) + 1.0 : side, 48.0);
    v_axis.xy = vec2(axis.x, -axis.y) * gl_PointSize;
    v_outline = vec4(drawn, form.z * drawn.x, form.w / drawn.x);

    // A point is lit as the sunnier part of the side that faces the eye, so a turning flock flashes.
    vec3 normal = safe_normalize(to_eye + 1.5 * up * dot(up, to_eye) + 0.6 * u_sun);
    vec3 paint = to_linear(orn_colour()) * orn_shade();
    float glow = min(in_glow, 1.0);
    vec3 open = orn_light();
    vec3 light = mix(0.85 * lit(paint, centre, normal, to_eye, open), shining(paint, 0.8), glow);
    v_colour.rgb = to_screen(mix(tone_mapped(light), u_fog, fog_at(distance) * (1.0 - 0.9 * glow)));
    v_colour.a = cover * min(2.0 - 2.0 * orn_detail(), 1.0);
#if THINNED
    if (orn_shape() == ARROW || orn_shape() == BIRD) v_colour.a *= unburied();
#endif

    // A beak too small to see would only stain its tribe's colour.
    float seen = smoothstep(3.0, 10.0, in_build.x * u_pixels_per_radian / distance);
    v_axis.zw = vec2((2.0 * (beak + 0.5) / (nose + 0.5) - 1.0) * drawn.x - 0.5, seen * sqrt(open.y));

    gl_Position.xy *= u_pixels / (u_pixels + 2.0 * u_margin);
    if (v_colour.a <= 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
