#version 330 core
// The panel's and the notices' triangles, textured.

uniform sampler2D image;

in vec2 v_texel;
in vec4 v_tint;

out vec4 colour;

void main() {
    colour = v_tint * texture(image, v_texel);
}
