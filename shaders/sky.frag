#version 330 core
#include "dither.glsl"

uniform sampler2D u_clouds;

in vec3 v_clear;
in vec3 v_overcast;
in vec3 v_ceiling;
in vec3 v_hill;
in vec2 v_above;
out vec4 colour;

void main() {
    vec3 sky = mix(v_clear, v_overcast, texture(u_clouds, v_ceiling.xy / v_ceiling.z).r);
    vec2 hills = clamp(0.5 - v_above / (fwidth(v_above) + 1e-7), 0.0, 1.0);
    colour = vec4(mix(sky, v_hill, max(0.5 * hills.x, hills.y)) + dither(), 1.0);
}
