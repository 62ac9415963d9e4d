#version 330 core
#include "scene.glsl"
#include "dome.glsl"

uniform vec3 u_zenith;
uniform vec3 u_cloud;

out vec3 v_clear;
out vec3 v_overcast;
out vec3 v_ceiling;  // a place among the clouds, once divided by its z

void main() {
    float height = in_vertex.y;
    v_clear = mix(haze(in_vertex), u_zenith, 1.2 * height / (height + 0.2));
    v_overcast = mix(v_clear, u_cloud + 0.7 * (haze(in_vertex) - u_horizon), min(9.0 * height, 0.5 - 0.3 * height));
    v_ceiling = vec3(0.2 * in_vertex.xz, height + 0.14);
    gl_Position = at_infinity(in_vertex);
}
