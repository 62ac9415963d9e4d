#version 330 core
// Half of an endless globe round the eye: the sky, or with WATER defined as 1 its reflection.
#include "common/scene.glsl"
#include "scenery/marsh.glsl"

in vec2 in_place;  // from -1 to 1: round the horizon, and up from it

uniform float u_map_reach;  // of the map of land, from the origin

out vec3 v_clear;
out vec3 v_shaded;   // what a cloud adds to that
out vec3 v_sunlit;   // and what its lit edge adds
out vec3 v_ceiling;  // a place among the clouds, once divided by its z
#if WATER
out vec3 v_ripples;
out vec3 v_map;      // a place on the map of land, likewise
out vec3 v_land;
#endif

void main() {
    float rise = (in_place.y + 1.0) / 2.0, angle = 3.14159265 * (fract(in_place.x / 2.0 + 0.5) * 2.0);
    float height = sin(1.5707963 * rise * rise * (0.6 + 0.4 * rise));
    vec2 bearing = vec2(sin(angle), cos(angle));
    vec3 direction = vec3(bearing * sqrt(max(1.0 - height * height, 0.0)), height).xzy;

    // Ripples tilt toward the eye, and so reflect a higher part of the sky than a mirror would.
    float seen = WATER == 1 ? sqrt(mix(0.0012, 1.0, height * height * (3.0 - 2.0 * height))) : height;
    float sunward = exp(-3.5 * from_sun(bearing) * (1.0 - height)), low = exp(-5.0 * seen);
    float cover = smoothstep(0.0, 0.035, seen) * (0.16 + 0.75 * low * low);
    vec3 ember = mix(vec3(0.86, 0.66, 0.66), vec3(1.0, 0.7, 0.5), sunward * sqrt(low));
    v_clear = clear_sky(bearing, seen);
    v_shaded = (mix(vec3(0.44, 0.45, 0.58), vec3(0.6, 0.48, 0.52), sunward) - v_clear) * cover;
    v_sunlit = (ember - v_clear) * cover * (0.4 + 0.5 * sunward);
    v_ceiling = vec3(direction.xz * vec2(0.075, 0.13), height + 0.06);

#if WATER
    float reflected = 0.55 + 0.31 * exp(-5.0 * height), above = max(u_eye.y - u_floor, 0.0);
    // Seen from the air, real water is nearly black. This stays pale enough to show birds.
    v_clear = v_clear * reflected + vec3(0.0, 0.005, 0.04) + 0.14 * height * smoothstep(4.0, 30.0, above) * (2.0 - height);
    v_shaded *= 0.6 * reflected;
    v_sunlit *= 0.6 * reflected;
    direction.y = -height;
    // Ripples stop crowding together near the horizon, where they would only sparkle.
    vec2 drift = u_eye.xz + vec2(0.0, u_time * 0.3);
    v_ripples = vec3((drift * (height + 0.03) + direction.xz * above) / 45.0, height + 0.03);
    vec2 point = (u_eye + eye_offset(direction)).xz * height + direction.xz * above;
    v_map = vec3((point / u_map_reach + height) / 2.0, height + 1e-7);
    v_land = silhouette(u_eye + direction * above / (height + 1e-4) + 1e-3);
    // From the air, a ground mist shows, and trees stand out against it.
    v_land = mix(v_land, haze(bearing), 0.3 * smoothstep(4.0, 30.0, above));
#endif
    gl_Position = at_any_depth(u_matrix * vec4(direction, 0.0));
}
