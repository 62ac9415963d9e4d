#version 330 core
// Copies a picture, reversed along each axis for which u_mirror is 1.

uniform sampler2D u_picture;
uniform vec2 u_mirror;
in vec2 v_place;
out vec4 colour;

void main() {
    colour = texture(u_picture, mix(v_place, 1.0 - v_place, u_mirror));
}
