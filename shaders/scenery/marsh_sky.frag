#version 330 core
// The marsh's sky and clouds, or their reflection in the water.
#include "scenery/dither.glsl"

uniform sampler2D u_clouds;   // their cover, and their sunlit part
uniform sampler2D u_ripples;
uniform sampler2D u_land;     // above a half on land

in vec3 v_clear;
in vec3 v_shaded;
in vec3 v_sunlit;
in vec3 v_ceiling;
#if WATER
in vec3 v_ripples;
in vec3 v_map;
in vec3 v_land;
#endif
out vec4 colour;

void main() {
    vec2 ceiling = v_ceiling.xy / v_ceiling.z;
#if WATER
    float ripple = texture(u_ripples, v_ripples.xy / v_ripples.z).r - 0.5;
    ceiling *= 1.0 + 0.3 * ripple;
#endif
    vec2 cloud = texture(u_clouds, ceiling).rg;
    vec3 light = v_clear + v_shaded * cloud.x + v_sunlit * cloud.y;
#if WATER
    float land = texture(u_land, v_map.xy / v_map.z).r - 0.5 + 0.05 * ripple;
    light = mix(light, v_land, clamp(land / (fwidth(land) + 0.01), 0.0, 1.0)) * (1.0 + 0.26 * ripple);
#endif
    colour = vec4(light + 1.5 * dither(), 1.0);
}
