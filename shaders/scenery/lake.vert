#version 330 core
// Still water, as the lower half of the globe.
#include "common/scene.glsl"
#include "scenery/globe.glsl"

in vec3 in_vertex;  // a direction

uniform float u_size;    // of the world
uniform float u_shadow;  // the most light that a shadow takes
uniform vec4 u_lamp;

out vec3 v_direction;
out vec4 v_place;  // among the ripples and on the shadow map, once divided by the fall
out vec3 v_hill;
flat out vec4 v_water;  // its own colour, and the shadows' strength
flat out vec4 v_lamp;   // the direction of the lamp's image, and its strength

void main() {
    vec3 direction = in_vertex * vec3(1.0, -1.0, 1.0);
    float height = max(u_eye.y - u_floor, 0.0), fall = in_vertex.y;
    vec2 point = (u_eye + eye_offset(direction)).xz * fall + direction.xz * height;
    vec2 on_map = (point - u_shadow_map.xy * fall) / u_shadow_map.z;
    // The drift repeats within an hour, after which the clock starts again.
    vec2 drift = vec2(0.0, fract(u_time / 150.0));
    v_place = vec4(point / u_size * vec2(0.55, 1.1) + drift * fall, (on_map + fall) / 2.0);
    v_direction = direction;
    v_hill = mix(haze(direction), hill(direction), 0.75);

    // From underneath there is no water to see.
    float above = min(50.0 * height / u_radius, 1.0);
    v_water = vec4(u_ground, 0.6 * u_shadow * above);
    vec3 to_image = vec3(0.0, 2.0 * u_floor, 0.0) - u_eye;
    v_lamp = vec4(safe_normalize(to_image), sign(u_lamp.r) * above * step(u_floor, 0.0));
    gl_Position = at_infinity(direction);
}
