#version 330 core
// An Orn's shadow, for the meshes that it falls on.
#include "common/scene.glsl"
#include "orns/orn.glsl"
#include "scenery/sun_map.glsl"

uniform float u_map_pixels;
uniform float u_each;  // how many Orns a shadow stands for

flat out vec2 v_shadow;

void main() {
    vec3 seen = from_sun(orn_centre());
    float body = 0.42 * in_build.x * u_map_pixels / sun_reach();
    gl_PointSize = clamp(1.2 * body * pow(max(u_each, 1.0), 0.4), 2.5, 48.0);
    gl_Position = vec4(seen, 1.0);
    v_shadow = vec2(1.0, seen.z) * min(1.4 * u_each * body * body / (gl_PointSize * gl_PointSize), 1.0);
}
