#version 330 core
// A speck adrift in the sea. They repeat through all space, and each is drawn where it is nearest.
#include "common/scene.glsl"

uniform float u_size;  // of the world

out vec2 v_corner;
out float v_opacity;

vec3 random(uint n) {
    uvec3 bits = (n + 1u) * uvec3(2654435761u, 2246822519u, 3266489917u);
    bits = (bits ^ (bits >> 15u)) * 668265263u;
    return vec3((bits ^ (bits >> 13u)) >> 8u) / 16777216.0;
}

void main() {
    int corner = gl_VertexID % 6;
    v_corner = vec2(corner == 1 || corner > 3, corner == 2 || corner == 3 || corner == 5) * 2.0 - 1.0;
    vec3 own = random(uint(gl_VertexID / 6)), other = random(uint(gl_VertexID / 6 + 65536));

    // Every period divides an hour, after which the clock starts again.
    vec3 drift = u_time / vec3(180.0, -400.0, 600.0) + 0.006 * sin(6.2831853 * (other + u_time / 12.0));
    float cell = 0.8 * u_size;
    vec3 offset = (fract(own + drift - u_eye / cell) - 0.5) * cell;
    float distance = length(offset), away = distance / cell;

    // What is smaller than a pixel is drawn fainter instead.
    float radius = cell * (0.0004 + 0.0009 * other.x * other.x);
    float drawn = max(radius, 1.3 * distance / u_pixels_per_radian);
    v_opacity = 0.6 * radius / drawn * smoothstep(0.02, 0.08, away) * (1.0 - smoothstep(0.3, 0.5, away));

    vec3 right = safe_normalize(cross(offset, vec3(1e-4, 1.0, 0.0))), up = cross(right, offset) / distance;
    gl_Position = to_clip(u_eye + offset + (right * v_corner.x + up * v_corner.y) * drawn);
}
