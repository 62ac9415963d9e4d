#version 330 core
#include "horizon.glsl"

uniform vec3 u_zenith;
uniform vec3 u_cloud;
uniform sampler2D u_clouds;

in vec3 v_direction;
out vec4 colour;

void main() {
    vec3 direction = normalize(v_direction);
    float height = max(direction.y, 0.0), depth = 1.0 / (height + 0.16);
    vec3 sky = mix(haze(direction), u_zenith, 1.16 * height * depth);
    float cloud = textureLod(u_clouds, direction.xz * depth * 0.2, 0.0).r;
    colour = vec4(mix(sky, u_cloud, cloud * min(7.0 * height, 0.42 - 0.25 * height)) + dither(), 1.0);
}
