#version 330 core
// The sky, its clouds, and two ranges of hills that rise out of the haze.
#include "common/scene.glsl"
#include "scenery/globe.glsl"

uniform vec3 u_zenith;
uniform vec3 u_cloud;

const float MURK = 0.16;  // the height by which the haze has half cleared

out vec3 v_clear;
out vec3 v_overcast;
out vec3 v_ceiling;  // a place among the clouds, once divided by its z
out vec3 v_hill;
out vec2 v_above;    // the far and the near ridge

void main() {
    float height = in_vertex.y;
    vec2 bearing = atan(in_vertex.x, in_vertex.z + 1e-9) + vec2(0.0, 2.1);
    vec3 low = haze(in_vertex), cloud = u_cloud + 1.1 * (low - u_horizon);

    v_clear = mix(low, u_zenith, (1.0 + MURK) * height / (height + MURK));
    v_overcast = mix(v_clear, cloud, min(1.1 * height / MURK, 0.5 - 0.3 * height));
    v_ceiling = vec3(0.2 * in_vertex.xz, height + 0.14);

    vec2 ridge = 0.25 * sin(5.0 * bearing) + 0.16 * sin(13.0 * bearing) + 0.1 * sin(31.0 * bearing);
    v_above = height - (0.55 + ridge) * vec2(1.0, 0.6) * u_hills;
    v_hill = mix(low, u_ground, MIST + min(9.0 * height, 0.3));
    gl_Position = at_infinity(in_vertex);
}
