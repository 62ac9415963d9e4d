#version 330 core
// A place's name, in the place's colour.

uniform sampler2D u_lettering;

in vec2 v_texel;
flat in vec4 v_ink;
out vec4 colour;

void main() {
    colour = vec4(v_ink.rgb, v_ink.a * texture(u_lettering, v_texel, -0.6).r);
}
