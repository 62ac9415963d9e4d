#version 330 core

uniform sampler2D u_plants;
uniform sampler2D u_noise;

in vec3 v_colour;
in vec3 v_texel;
in vec3 v_ripples;
out vec4 colour;

void main() {
    vec2 ripple = texture(u_noise, v_ripples.xy / max(v_ripples.z, 0.03)).ba - 0.5;
    // A reflection is sharp at the waterline, and breaks up further from it.
    float depth = max(-v_texel.y, 0.0), broken = min(4.0 * depth, 1.0);
    vec2 texel = vec2(v_texel.x + v_texel.z * ripple.y * broken, abs(v_texel.y) + 0.6 * depth * ripple.x);
    float cover = texture(u_plants, texel, 0.8 * broken - 0.3).r;
    colour = vec4(v_colour, cover * (1.0 - 0.15 * broken - 0.3 * depth));
}
