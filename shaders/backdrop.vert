#version 330 core
// Half of an octahedron at infinity: a fan from one pole to the horizon.
#include "scene.glsl"

const vec2 COMPASS[4] = vec2[](vec2(1, 0), vec2(0, 1), vec2(-1, 0), vec2(0, -1));

uniform float u_pole;  // 1 for the sky, -1 for the ground

out vec3 v_direction;

void main() {
    vec2 way = COMPASS[gl_VertexID & 3];
    v_direction = gl_VertexID == 0 ? vec3(0.0, u_pole, 0.0) : vec3(way.x, 0.0, way.y);
    gl_Position = u_matrix * vec4(v_direction, 0.0);
    gl_Position.z = gl_Position.w - 1e-3 * length(vec3(u_matrix[0].w, u_matrix[1].w, u_matrix[2].w));
}
