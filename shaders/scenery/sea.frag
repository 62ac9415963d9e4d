#version 330 core
// The surface overhead and the bed below, each fading into the water with distance.
#include "scenery/dither.glsl"
#include "common/normalize.glsl"

uniform sampler2D u_shadows;
uniform sampler2D u_detail_map;  // caustics, swell, grain and dots

in vec3 v_direction;
in vec3 v_water;
in float v_shafts;
in vec2 v_eye;
flat in vec4 v_planes;
flat in vec4 v_map;
flat in vec3 v_sand;
flat in vec3 v_sun;
out vec4 colour;

void main() {
    vec3 direction = safe_normalize(v_direction);
    bool up = direction.y > 0.0;
    float distance = (up ? v_planes.x : v_planes.y) / max(abs(direction.y), 1e-3);
    vec2 place = v_eye + direction.xz * distance;

    // Two patterns slide across each other, the first bending the second.
    vec2 scaled = place * (up ? 1.3 : 1.1);
    vec4 one = texture(u_detail_map, scaled + v_planes.z * vec2(2.0, 1.0));
    vec2 askew = mat2(0.8, 0.6, -0.6, 0.8) * scaled * 1.3 + 0.05 * one.g;
    vec4 other = texture(u_detail_map, askew - v_planes.z * vec2(1.0, 2.5));

    vec3 seen;
    if (up) {
        // The sky shows only through Snell's window, 49 degrees round the zenith.
        // Waves break up its rim.
        vec2 slope = vec2(one.g, other.g) - 0.5;
        vec3 bent = safe_normalize(direction + 0.42 * vec3(slope.x, 0.0, slope.y));
        float window = smoothstep(0.62, 0.8, bent.y + 0.3 * slope.x);
        float sun = pow(max(dot(bent, v_sun), 1e-6), 60.0);
        seen = v_water * (0.85 + 0.7 * (slope.x + slope.y)) + vec3(0.5, 0.6, 0.55) * one.r * other.r;
        seen += vec3(0.3, 0.3, 0.24) * window + vec3(0.9, 0.6, 0.4) * sun;
    } else {
        vec2 on_map = (place - v_map.xy) * v_map.z;
        float mapped = clamp(8.0 - 32.0 * dot(on_map, on_map), 0.0, 1.0);
        float sunlit = 1.0 - v_map.w * mapped * textureLod(u_shadows, on_map + 0.5, 0.0).r;
        float caustics = 0.3 * one.r + 0.75 * other.r * (0.4 + one.g);
        seen = (v_sand * (0.55 + 0.3 * one.g) + vec3(0.55, 0.66, 0.55) * caustics * sunlit) * sunlit;
    }
    float clear = exp(-0.9 * distance) * (up ? 1.0 : v_planes.w);
    colour = vec4(mix(mix(v_water, seen, clear), vec3(0.5, 0.9, 1.0), v_shafts) + dither(), 1.0);
}
