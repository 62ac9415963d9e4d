#version 330 core
// The coverage of a twig, girder or wire.
// What is thinner than a pixel is drawn fainter instead.

in vec3 v_colour;
in vec2 v_across;
out vec4 colour;

void main() {
    colour = vec4(v_colour, clamp(v_across.y + 1.0 - abs(v_across.x), 0.0, 1.0) * min(2.0 * v_across.y, 1.0));
}
