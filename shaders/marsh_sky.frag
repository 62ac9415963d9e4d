#version 330 core
#include "dither.glsl"

uniform sampler2D u_noise;  // cloud, its sunlit part, and two kinds of ripple
uniform sampler2D u_land;   // above a half on land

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
    vec2 ripple = texture(u_noise, v_ripples.xy / v_ripples.z).ba - 0.5;
    ceiling *= 1.0 + 0.25 * ripple.x;
#endif
    vec2 cloud = textureLod(u_noise, ceiling, 0.0).rg;
    vec3 light = v_clear + v_shaded * cloud.x + v_sunlit * cloud.y;
#if WATER
    float land = textureLod(u_land, v_map.xy / v_map.z, 0.0).r - 0.5 + 0.05 * ripple.y;
    light = mix(light * (1.0 + 0.22 * ripple.x), v_land, clamp(land / (fwidth(land) + 0.01), 0.0, 1.0));
#endif
    colour = vec4(light + 1.5 * dither(), 1.0);
}
