#version 330 core
// A wall of the room, seen from outside.

uniform mat4 u_matrix;
in vec3 in_position;
in vec2 in_texel;
out vec2 texel;

void main() {
    texel = in_texel;
    gl_Position = u_matrix * vec4(in_position, 1.0);
}
