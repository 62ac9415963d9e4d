#version 330 core
// A plant on its card, and its reflection.

uniform sampler2D u_plants;

flat in vec3 v_colour;
flat in vec3 v_mist;
flat in vec2 v_shifts;
flat in float v_top;
in vec2 v_texel;
in vec3 v_ripples;
out vec4 colour;

void main() {
    // A reflection is sharp at the waterline, and breaks up further from it.
    vec3 waves = abs(fract(v_ripples) - 0.5) - 0.25;
    float depth = max(-v_texel.y, 0.0), broken = min(4.0 * depth, 1.0);
    vec2 texel = vec2(v_texel.x + v_shifts.y * v_texel.y * v_texel.y, abs(v_texel.y));
    texel += vec2(v_shifts.x * broken * (waves.x + waves.y - waves.z), 0.14 * depth * (waves.y + waves.z));
    float cover = texture(u_plants, texel * vec2(1.0, v_top), -0.5).r, low = 1.0 - abs(v_texel.y);
    colour = vec4(v_colour + v_mist * low * low * low * low, cover * (1.0 - 0.12 * broken - 0.4 * depth));
}
