#version 330 core
// A far bird: one point, on which silhouette.frag paints its body and wings as three strips.
// Together they have the area that the mesh shows from this side, at this moment of its beat.
#include "common/scene.glsl"
#include "orns/orn.glsl"

uniform vec2 u_pixels;   // of the view
uniform float u_margin;  // pixels by which the viewport is larger all round
uniform float u_daylight;
uniform float u_contrast;
uniform float u_opacity;  // less than 1 for the reflection in water

// Each vec3 is of the body, the left wing and the right. Lengths are in pixels.
flat out vec4 v_colour;
flat out float v_power;  // from the share of light that gets by to the share of sRGB
flat out vec3 v_cos;     // the strip's direction, times the point's size
flat out vec3 v_sin;
flat out vec3 v_along;   // where its middle is, along it and across it
flat out vec3 v_across;
flat out vec3 v_length;  // half of it
flat out vec3 v_width;   // half of it, at the middle
flat out vec3 v_taper;   // the share of that width that it loses with each pixel along

const float BLUR = 1.23;  // as in silhouette.frag

// The pixels from the bird's centre to the end of a vector one body long, with y down.
vec2 on_screen(vec3 vector) {
    vec4 moved = u_matrix * vec4(vector * in_build.x / gl_Position.w, 0.0);
    return (moved.xy - gl_Position.xy / gl_Position.w * moved.w) * u_pixels * vec2(0.5, -0.5);
}

void main() {
    vec3 forward, up, centre = orn_centre();
    orn_axes(forward, up);
    float distance = length(u_eye - centre), reflected = 1.0 - step(1.0, u_opacity);
    // Ripples smear a reflection up and down.
    float height = centre.y - u_floor;
    centre.y += reflected * 0.06 * height * sin(3.0 * u_time + 2.4 * in_id);
    vec3 to_eye = safe_normalize(u_eye - centre), side = cross(up, forward);
    gl_Position = to_clip(centre);
    vec2 ahead = on_screen(forward), above = on_screen(up), aside = on_screen(side);

    // The wings' slope, as body.vert beats them.
    float wave = sin(orn_beat() - 0.6) * min(0.2 + 1.2 * orn_pace(), 1.0), open = 1.0 - in_build.w;
    vec2 span = vec2(1.0 - 0.2 * wave * wave, 0.1 + 0.65 * wave) * open;

    // Each strip is a box, given by the x and the y of three half edges.
    vec3 outward = vec3(0.0, -span.x, span.x), upward = vec3(0.0, span.y, span.y);
    vec3 sweep = vec3(0.47, -0.07, -0.07), chord = vec3(0.0, 0.108, 0.108), girth = vec3(1.0, 0.0, 0.0);
    vec3 wing_x = aside.x * outward + above.x * upward, wing_y = aside.y * outward + above.y * upward;
    vec3 ax = 0.34 * wing_x + ahead.x * sweep, ay = 0.34 * wing_y + ahead.y * sweep;
    vec3 bx = ahead.x * chord + 0.067 * aside.x * girth, by = ahead.y * chord + 0.067 * aside.y * girth;
    vec3 deep = vec3(0.053, 0.004, 0.004), cx = above.x * deep, cy = above.y * deep;
    vec3 shift = vec3(-0.04, 0.01, 0.01);
    vec3 x = 0.41 * wing_x + ahead.x * shift, y = 0.41 * wing_y + ahead.y * shift;

    // On the screen it is drawn along its principal axes.
    vec3 xx = ax * ax + bx * bx + cx * cx, yy = ay * ay + by * by + cy * cy;
    vec3 xy = ax * ay + bx * by + cx * cy, excess = (xx - yy) / 2.0;
    vec3 gap = sqrt(excess * excess + xy * xy) + 1e-20;
    vec3 cosine = sqrt(max(0.5 + 0.5 * excess / gap, 0.0));
    vec3 sine = sqrt(max(1.0 - cosine * cosine, 0.0)) * (step(0.0, xy) * 2.0 - 1.0);
    v_length = sqrt((xx + yy) / 2.0 + gap);
    v_width = sqrt(max((xx + yy) / 2.0 - gap, 0.0));
    v_taper = vec3(-0.35, 0.8, 0.8) * (ax * cosine + ay * sine) / (v_length * v_length);
    v_along = x * cosine + y * sine;
    v_across = y * cosine - x * sine;

    // From the side, the body hides the wings' roots, and one wing the other.
    vec3 seen = to_eye * mat3(side, up, forward);
    float flank = abs(seen.x), spread = abs(seen.y * span.x), raised = abs(seen.x * span.y);
    float clear = 1.0 - 0.06 * flank / (spread + raised + 0.12) - 0.28 * pow(max(flank, 1e-6), 24.0);
    float doubled = max(raised - spread, 0.0) / (raised + 1e-6) * flank * flank;
    v_width.x *= 1.0 + 0.5 * pow(max(abs(seen.z), 1e-6), 24.0);  // Head on, its breast shows.
    v_width.yz *= clear * (1.0 - 0.5 * doubled);

    vec3 reach_x = abs(x) + abs(cosine) * (v_length + BLUR) + abs(sine) * (v_width + BLUR);
    vec3 reach_y = abs(y) + abs(sine) * (v_length + BLUR) + abs(cosine) * (v_width + BLUR);
    vec3 reach = max(reach_x, reach_y);
    gl_PointSize = min(2.0 * max(reach.x, max(reach.y, reach.z)) - 0.4, 48.0);
    v_cos = cosine * gl_PointSize;
    v_sin = sine * gl_PointSize;

    vec3 light = to_linear(orn_colour()) * (0.14 + 0.96 * sqrt(orn_light().x)) * 0.6 * u_daylight;
    v_colour.rgb = to_screen(mix(light, u_fog, fog_at(distance)));
    v_colour.a = u_opacity * min(2.0 - 2.0 * orn_detail(), 1.0);
    if (height < 0.0) v_colour.a *= 1.0 - reflected;
    // The picture is blended in sRGB. Powers multiply, so this darkens it as linear light would.
    // A bird large enough to be black already would only grow fatter with more contrast.
    float resolved = smoothstep(2.0, 12.0, in_build.x * u_pixels_per_radian / distance);
    v_power = mix(u_contrast, min(u_contrast, 2.2), resolved) / 2.2;

    gl_Position.xy *= u_pixels / (u_pixels + 2.0 * u_margin);
    if (v_colour.a <= 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
