#version 330 core
// A star. Most are faint, and all fade toward the horizon.
#include "common/scene.glsl"
#include "scenery/globe.glsl"
#include "scenery/squares.glsl"

uniform float u_stars;  // how bright they are

out vec2 v_corner;
out float v_opacity;

void main() {
    v_corner = square_corner();
    vec3 own = random(uint(gl_VertexID / 6));
    float angle = 6.2831853 * own.x, height = mix(0.1, 1.0, own.y), bright = own.z * own.z * own.z * own.z;
    vec3 direction = vec3(vec2(sin(angle), cos(angle)) * sqrt(1.0 - height * height), height).xzy;

    // What is smaller than a pixel is drawn fainter instead.
    float radius = 0.0008 + 0.0009 * bright, drawn = max(radius, 1.2 / u_pixels_per_radian);
    v_opacity = u_stars * (0.3 + 0.7 * bright) * radius / drawn * smoothstep(0.1, 0.4, height);
    gl_Position = at_infinity(facing_eye(direction, v_corner * drawn));
}
