#version 330 core
#include "dither.glsl"

uniform sampler2D u_clouds;

in vec3 v_clear;
in vec3 v_overcast;
in vec3 v_ceiling;
out vec4 colour;

void main() {
    float cloud = texture(u_clouds, v_ceiling.xy / v_ceiling.z).r;
    colour = vec4(mix(v_clear, v_overcast, cloud) + dither(), 1.0);
}
