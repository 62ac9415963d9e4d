#version 330 core
// Combines the two eyes' pictures.

const int ANAGLYPH = 0, SIDE_BY_SIDE = 1, TOP_BOTTOM = 2, INTERLACED = 3;

uniform sampler2D u_left;
uniform sampler2D u_right;
uniform int u_layout;
uniform int u_top_row;
out vec4 colour;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy), eye_size = textureSize(u_left, 0);
    bool is_right = false;
    if (u_layout == SIDE_BY_SIDE) is_right = pixel.x >= eye_size.x;
    if (u_layout == TOP_BOTTOM) is_right = pixel.y < eye_size.y;
    if (u_layout == INTERLACED) is_right = ((u_top_row - pixel.y) & 1) == 1;
    pixel -= eye_size * ivec2(greaterThanEqual(pixel, eye_size));

    vec4 left = texelFetch(u_left, pixel, 0), right = texelFetch(u_right, pixel, 0);
    colour = is_right ? right : left;
    // The red filter gets some of every colour, or it would hide blue and green tribes.
    if (u_layout == ANAGLYPH) colour.rgb = vec3(dot(left.rgb, vec3(0.6, 0.3, 0.1)), right.gb);
}
