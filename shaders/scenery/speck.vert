#version 330 core
// A speck adrift in the sea. They repeat through all space, and each is drawn where it is nearest.
#include "common/scene.glsl"
#include "scenery/squares.glsl"

uniform float u_size;  // of the world

out vec2 v_corner;
out float v_opacity;

void main() {
    v_corner = square_corner();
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

    gl_Position = to_clip(u_eye + facing_eye(offset, v_corner * drawn));
}
