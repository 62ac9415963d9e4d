#version 330 core
// For shapes whose vertices are already lit.

in vec4 v_colour;
out vec4 colour;

void main() {
    colour = v_colour;
}
