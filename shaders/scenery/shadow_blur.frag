#version 330 core
// Shrinks the obstacles' hard shadows to half their size, with soft edges.

uniform sampler2D u_hard;

in vec2 v_place;
out vec4 colour;

void main() {
    // Each of the four samples is the mean of four texels. They lie askew, as multisampling's do.
    vec2 aside = vec2(2.0, 1.0) / vec2(textureSize(u_hard, 0)), across = vec2(-aside.y, aside.x);
    float sum = textureLod(u_hard, v_place + aside, 0.0).r + textureLod(u_hard, v_place - aside, 0.0).r;
    sum += textureLod(u_hard, v_place + across, 0.0).r + textureLod(u_hard, v_place - across, 0.0).r;
    colour = vec4(vec3(sum / 4.0), 1.0);
}
