#version 330 core
// The mean of each pixel's samples. It is opaque, unless TRANSPARENT is defined.

uniform sampler2DMS u_picture;
in vec2 v_place;
out vec4 colour;

void main() {
    ivec2 pixel = ivec2(v_place * vec2(textureSize(u_picture)));
    vec4 sum = vec4(0.0);
    for (int each = 0; each < SAMPLES; each++) sum += texelFetch(u_picture, pixel, each);
    colour = sum / float(SAMPLES);
#ifndef TRANSPARENT
    colour.a = 1.0;
#endif
}
