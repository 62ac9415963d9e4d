#version 330 core
// A wall's part of the unfolded picture.

uniform sampler2D u_picture;
uniform float u_opacity;
in vec2 texel;
out vec4 colour;

void main() {
    colour = vec4(texture(u_picture, texel).rgb, u_opacity);
}
