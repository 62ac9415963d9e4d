#version 330 core
// An Orn's shadow, which spreads and pales as the Orn climbs.
#include "common/scene.glsl"
#include "orns/orn.glsl"

uniform float u_map_pixels;
uniform float u_each;  // how many Orns a shadow stands for

flat out float v_darkness;

void main() {
    vec3 centre = orn_centre();
    float height = centre.y - u_floor;
    float body = 0.42 * in_build.x * u_map_pixels / u_shadow_map.z;
    float spread = body * (1.0 + 0.9 * height / u_radius) * pow(max(u_each, 1.0), 0.4);
    gl_PointSize = clamp(spread, 2.5, 48.0);
    gl_Position = vec4(on_shadow_map(centre), height < 0.0 ? 2.0 : 0.0, 1.0);
    v_darkness = min(0.9 * u_each * body * body / (gl_PointSize * gl_PointSize), 0.9);
}
