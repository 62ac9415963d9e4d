#version 330 core
// An endless plane with a faint grid, which fades into the horizon.
#include "scene.glsl"
#include "horizon.glsl"

uniform vec3 u_ground;
uniform vec3 u_grid;
uniform float u_cell;  // the grid's spacing
uniform float u_has_ground;
uniform float u_shadow;
uniform sampler2D u_shadows;

in vec3 v_direction;
out vec4 colour;

void main() {
    vec3 direction = normalize(v_direction);
    float fall = max(-direction.y, 1e-4), height = max(u_eye.y - u_floor, 0.0);
    vec2 point = u_eye.xz + swivel(direction).xz + direction.xz * height / fall;
    // From underneath there is no ground to see.
    float present = u_has_ground * min(20.0 * height / u_radius, 1.0);

    // Lines a pixel wide, which fade before they are close enough to shimmer.
    vec2 cells = point / u_cell, per_pixel = fwidth(cells) + 1e-5;
    vec2 lines = max(1.0 - abs(fract(cells + 0.5) - 0.5) / per_pixel, 0.0);
    float grid = max(lines.x, lines.y) * max(1.0 - 7.0 * max(per_pixel.x, per_pixel.y), 0.0);

    vec2 on_map = (point - u_shadow_map.xy) / u_shadow_map.z * 0.5 + 0.5;
    float shade = 1.0 - u_shadow * present * textureLod(u_shadows, on_map, 0.0).r;
    vec3 ground = mix(u_ground, u_grid, grid * present);
    colour = vec4(mix(haze(direction), ground, 1.1 * fall / (fall + 0.1)) * shade + dither(), 1.0);
}
