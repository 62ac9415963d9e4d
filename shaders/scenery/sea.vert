#version 330 core
// The water all round, and the shafts of light in it. The globe's poles lie along the sun's rays,
// so each shaft runs down a line of its vertices and stays crisp.
#include "common/scene.glsl"

in vec3 in_vertex;

uniform sampler2D u_detail_map;  // caustics, swell, grain and dots
uniform vec3 u_zenith;
uniform vec3 u_horizon;
uniform vec3 u_ground;
uniform float u_surface;  // its y
uniform bool u_bed;
uniform float u_size;     // of the world
uniform float u_shadow;

out vec3 v_direction;
out vec3 v_water;
out float v_shafts;
out vec2 v_eye;          // its x and z. Lengths are in widths of the world.
flat out vec4 v_planes;  // how far it is to the surface and the bed, the drift, and the bed's fade
flat out vec4 v_map;     // the shadow map's centre, one over its width, and its strength
flat out vec3 v_sand;
flat out vec3 v_sun;

// The light in the water along a line of sight. It is sampled at fixed distances from the sun's ray
// through the eye, by the swell where each sample's own ray came in.
float shafts(vec3 eye, vec3 direction, float depth, float drift) {
    float light = 0.0, across = max(length(in_vertex.xy), 0.02);
    for (float out_by = 0.12; out_by < 1.3; out_by *= 1.4) {
        vec3 offset = direction * out_by / across;
        float below = depth - offset.y;
        vec2 entry = eye.xz + offset.xz + u_sun.xz * below / u_sun.y;
        float swell = textureLod(u_detail_map, entry * 0.9 + drift * vec2(1.0, 0.5), 0.0).g;
        float lit_water = smoothstep(0.0, 0.15, below) * exp(-1.5 * abs(below) - 0.7 * length(offset));
        light += smoothstep(0.55, 0.85, swell) * lit_water;
    }
    return light;
}

void main() {
    vec3 east = safe_normalize(cross(u_sun, vec3(0.0, 0.0, 1.0)));
    vec3 direction = mat3(east, cross(u_sun, east), u_sun) * in_vertex;
    vec3 eye = (u_eye + eye_offset(direction)) / u_size;
    // An eye that strays above the surface or under the bed still sees open water.
    float depth = max(u_surface - u_eye.y, 0.4 * u_radius) / u_size;
    float height = max(u_eye.y - u_floor, 0.0) / u_size, drift = fract(u_time / 200.0) * 2.0;
    v_direction = direction;
    v_eye = eye.xz;
    v_planes = vec4(depth, height, drift, u_bed ? min(20.0 * height, 1.0) : 0.0);
    v_map = vec4(u_shadow_map.xy / u_size, 0.5 * u_size / u_shadow_map.z, u_shadow);
    v_sand = u_ground;
    v_sun = u_sun;

    float sunward = max(in_vertex.z, 0.0);
    v_water = mix(u_horizon, u_zenith, smoothstep(-0.1, 1.1, direction.y) * (0.6 + 0.4 * sunward));
    v_water *= 1.0 - 0.6 * smoothstep(-0.1, 0.8, -direction.y);
    v_shafts = 1.0 - exp(-0.36 * shafts(eye, direction, depth, drift));
    vec4 clip = u_matrix * vec4(direction, 0.0);
    gl_Position = vec4(clip.xy, 0.0, clip.w);
}
