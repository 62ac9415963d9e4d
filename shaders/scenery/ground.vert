#version 330 core
// An endless plane, as the lower half of the globe.
#include "common/scene.glsl"
#include "scenery/globe.glsl"

in vec3 in_vertex;  // a direction

uniform float u_grid;    // how much lighter its lines are
uniform float u_cell;    // and how far apart
uniform float u_pool;    // how much lighter it is under the flock
uniform float u_haze;    // how far below the horizon it half clears
uniform float u_shadow;  // the most light that a shadow takes
uniform vec4 u_lamp;

out vec3 v_colour;
out vec4 v_place;  // in cells and on the shadow map, once divided by v_fall
out float v_fall;
out vec3 v_marks;  // the strength of the grid, the shadows and the pool of light
flat out vec4 v_lamp;  // the lamp's light straight under it, and how fast that falls away

void main() {
    vec3 direction = in_vertex * vec3(1.0, -1.0, 1.0);
    float height = max(u_eye.y - u_floor, 0.0);
    v_fall = in_vertex.y;
    vec2 point = (u_eye + eye_offset(direction)).xz * v_fall + direction.xz * height;
    vec2 on_map = (point - u_shadow_map.xy * v_fall) / u_shadow_map.z;
    v_place = vec4(point / u_cell, (on_map + v_fall) / 2.0);

    float nearness = (1.0 + u_haze) * v_fall / (v_fall + u_haze);
    v_colour = mix(haze(direction), u_ground, mix(u_hills > 0.0 ? MIST : 0.0, 1.0, nearness));
    // From underneath there is no ground to see.
    float above = min(50.0 * height / u_radius, 1.0);
    v_marks = vec3(u_grid * nearness * nearness, u_shadow, u_pool) * above;
    float lamp_height = max(-u_floor * u_lamp.w, 0.0), spread = 0.5 + lamp_height * lamp_height;
    v_lamp = vec4(0.01 * u_lamp.rgb * above, u_cell * u_cell * u_lamp.w * u_lamp.w) / spread;
    gl_Position = at_infinity(direction);
}
