#version 330 core
// Copies a picture. It is opaque, unless TRANSPARENT is defined.

uniform sampler2D u_picture;
in vec2 v_place;
out vec4 colour;

void main() {
    colour = texture(u_picture, v_place);
#ifndef TRANSPARENT
    colour.a = 1.0;
#endif
}
