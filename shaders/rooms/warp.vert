#version 330 core
// A node of a projector's warp mesh.

uniform vec2 u_middle;
uniform vec2 u_scale;
in vec2 in_place;
in vec2 in_texel;
in float in_level;
out vec2 v_place;  // from 0 to 1 across the projector's viewport
out vec2 v_texel;  // and across the picture
out float v_level;

void main() {
    gl_Position = vec4(u_middle + u_scale * in_place, 0.0, 1.0);
    v_place = 0.5 + 0.5 * gl_Position.xy;
    v_texel = in_texel;
    v_level = in_level;
}
