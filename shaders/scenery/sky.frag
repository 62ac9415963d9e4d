#version 330 core
// The sky's colour, with its clouds and hills.
#include "scenery/dither.glsl"

uniform sampler2D u_clouds;

in vec3 v_clear;
in vec3 v_overcast;
in vec3 v_ceiling;
in vec3 v_hill;
in vec2 v_above;
out vec4 colour;

void main() {
    vec3 sky = mix(v_clear, v_overcast, texture(u_clouds, v_ceiling.xy / v_ceiling.z).r);
    vec2 per_pixel = fwidth(v_above) + 1e-7;
    if (any(lessThan(v_above, per_pixel))) {
        vec2 hills = clamp(0.5 - v_above / per_pixel, 0.0, 1.0);
        sky = mix(sky, v_hill, max(0.5 * hills.x, hills.y));
    }
    colour = vec4(sky + dither(), 1.0);
}
