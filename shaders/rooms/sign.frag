#version 330 core
// A sign's card. The bias keeps small type sharp.

uniform sampler2D u_picture;
uniform float u_opacity;
in vec2 v_texel;
out vec4 colour;

void main() {
    colour = texture(u_picture, v_texel, -0.6);
    colour.a *= u_opacity;
}
