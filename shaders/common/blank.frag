#version 330 core
// What a transparent picture has in place of the sky and the ground.

out vec4 colour;

void main() {
    colour = vec4(0.0);
}
