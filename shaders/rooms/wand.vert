#version 330 core
// A capsule between two points of the room, never thinner than about a pixel.
#include "common/normalize.glsl"

uniform mat4 u_matrix;
uniform vec3 u_eye;
uniform float u_pixels_per_radian;
in vec3 in_normal;  // on a unit ball whose z runs along the capsule
in float in_half;   // 0 at its start, 1 at its end
in vec3 in_start;
in vec3 in_end;
in float in_radius;
in vec4 in_paint;
in float in_finish;
out vec3 normal;
out vec3 to_eye;
flat out vec4 paint;
flat out float finish;

void main() {
    vec3 along = in_end == in_start ? vec3(0.0, 0.0, 1.0) : safe_normalize(in_end - in_start);
    vec3 other = abs(along.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0);
    vec3 across = safe_normalize(cross(other, along));
    normal = mat3(across, cross(along, across), along) * in_normal;
    vec3 centre = mix(in_start, in_end, in_half);
    float radius = max(in_radius, 0.7 * distance(centre, u_eye) / u_pixels_per_radian);
    vec3 place = centre + radius * normal;
    to_eye = u_eye - place;
    paint = in_paint;
    finish = in_finish;
    gl_Position = u_matrix * vec4(place, 1.0);
}
