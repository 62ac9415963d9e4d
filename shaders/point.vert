#version 330 core
// A far Orn: one point, on which point.frag paints the outline of its body.
#include "scene.glsl"
#include "orn.glsl"

uniform vec2 u_pixels;   // of the view
uniform float u_margin;  // pixels by which the viewport is larger all round
uniform vec3 u_beak;

flat out vec4 v_colour;
flat out vec4 v_beak;  // and where it starts along the body, from -1 to 1
flat out vec4 v_axes;  // from a place on the point to the body's length and width
flat out vec2 v_size;  // half the body's length and width, in pixels

// The pixels from the Orn's centre to the end of a short vector.
vec2 on_screen(vec3 vector) {
    vec4 moved = u_matrix * vec4(vector, 0.0);
    return (moved.xy - gl_Position.xy / gl_Position.w * moved.w) / gl_Position.w * u_pixels / 2.0;
}

void main() {
    vec3 forward = orn_forward(), up = orn_up(forward);
    bool is_arrow = in_build.z == ARROW, is_bird = in_build.z == BIRD;
    float nose = is_arrow ? 0.41 + 0.36 * orn_pace() : 0.5;
    vec3 centre = orn_centre() + forward * in_build.x * (nose - 0.5) / 2.0;
    vec3 to_eye = u_eye - centre;
    float distance = length(to_eye);
    gl_Position = to_clip(centre);

    // Half the body's length, width and height, as they lie on the screen.
    float span = is_arrow ? 0.33 : is_bird ? 0.5 + 0.1 * cos(2.0 * orn_beat()) : 0.09;
    vec2 along = on_screen(forward * in_build.x * (nose + 0.5) / 2.0);
    vec2 wide = on_screen(cross(up, forward) * in_build.x * span);
    vec2 high = on_screen(up * in_build.x * (in_build.z == FISH ? 0.22 : 0.16));
    vec2 axis = normalize(along + 1e-6), across = vec2(-axis.y, axis.x);
    vec2 size = vec2(
        length(vec3(length(along), dot(wide, axis), dot(high, axis))),
        length(vec2(dot(wide, across), dot(high, across))));

    // What is thinner than a pixel is drawn fainter instead, so that it does not shimmer.
    v_size = max(size, 0.8);
    float cover = size.x * size.y / (v_size.x * v_size.y);
    gl_PointSize = min(2.0 * max(v_size.x, v_size.y) + 1.0, 32.0);
    v_axes = vec4(axis, across) * gl_PointSize * vec4(1.0, -1.0, 1.0, -1.0);

    to_eye /= distance;
    vec3 normal = normalize(to_eye + 1.2 * up * dot(up, to_eye));
    vec3 light = lit(to_linear(orn_colour()) * 0.85, normal, to_eye);
    float opacity = sqrt(cover) * min(2.0 - 2.0 * orn_detail(distance), 1.0);
    v_colour = vec4(to_screen(mix(light, u_fog, fog_at(distance))), opacity);
    // A beak too small to see would only stain its tribe's colour.
    float beak = smoothstep(1.0, 6.0, in_build.x * u_sharpness / distance / 1.5);
    v_beak = vec4(mix(v_colour.rgb, to_screen(0.9 * u_beak), beak), is_arrow ? 1.3 / (nose + 0.5) - 1.0 : 0.8);
    gl_Position.xy *= u_pixels / (u_pixels + 2.0 * u_margin);
    if (opacity <= 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
