#version 330 core
// Black, blended over a view.

uniform float u_brightness;
out vec4 colour;

void main() {
    colour = vec4(0.0, 0.0, 0.0, 1.0 - u_brightness);
}
