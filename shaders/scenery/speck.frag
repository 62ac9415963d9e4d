#version 330 core
// A speck adrift in the sea, or a star.

in vec2 v_corner;
in float v_opacity;
out vec4 colour;

void main() {
    colour = vec4(0.78, 0.93, 0.97, v_opacity * max(1.0 - dot(v_corner, v_corner), 0.0));
}
