#version 330 core
// Flat, textured triangles over the picture: the panel and the notices.

uniform vec2 window_size;  // points

in vec2 place;  // points from the top left
in vec2 texel;
in vec4 tint;

out vec2 v_texel;
out vec4 v_tint;

void main() {
    v_texel = texel;
    v_tint = tint;
    gl_Position = vec4((2.0 * place / window_size - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
