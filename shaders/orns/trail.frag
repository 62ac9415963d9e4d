#version 330 core
// The colour of a trail's ribbon.

in vec4 v_colour;
in float v_across;
out vec4 colour;

void main() {
    colour = vec4(v_colour.rgb, v_colour.a * max(1.0 - v_across * v_across, 0.0));
}
