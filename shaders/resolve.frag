#version 330 core
// The mean of each pixel's samples.

uniform sampler2DMS u_picture;
in vec2 v_place;
out vec4 colour;

void main() {
    ivec2 pixel = ivec2(v_place * vec2(textureSize(u_picture)));
    vec3 sum = vec3(0.0);
    for (int each = 0; each < SAMPLES; each++) sum += texelFetch(u_picture, pixel, each).rgb;
    colour = vec4(sum / float(SAMPLES), 1.0);
}
