#version 330 core
// A sign: a rectangle in the room.

uniform mat4 u_matrix;
uniform vec3 u_corners[3];  // upper left, upper right and lower left
out vec2 v_texel;

void main() {
    v_texel = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec3 across = u_corners[1] - u_corners[0], down = u_corners[2] - u_corners[0];
    gl_Position = u_matrix * vec4(u_corners[0] + v_texel.x * across + v_texel.y * down, 1.0);
}
