#version 330 core

uniform sampler2D u_picture;
in vec2 v_place;
out vec4 colour;

void main() {
    colour = vec4(texture(u_picture, v_place).rgb, 1.0);
}
