#version 330 core
// Scents as a glow on the floor of a flat world.

uniform sampler2D u_scents;  // colour times strength, and strength
uniform float u_scent_core;  // how much the strongest scent pales, or below 0 darkens

in vec2 v_texel;
out vec4 colour;

// A cubic B-spline, which hides the cells, from four linear samples.
vec4 smoothed() {
    vec2 cells = vec2(textureSize(u_scents, 0)), at = v_texel * cells - 0.5;
    vec2 f = fract(at), g = 1.0 - f;
    vec2 first = g * g * g / 6.0, last = f * f * f / 6.0;
    vec2 lower = first + 2.0 / 3.0 - f * f * (1.0 - f / 2.0);
    vec2 a = (floor(at) + 0.5 - first / lower) / cells;
    vec2 b = (floor(at) + 1.5 + last / (1.0 - lower)) / cells;
    return mix(
        mix(texture(u_scents, b), texture(u_scents, vec2(a.x, b.y)), lower.x),
        mix(texture(u_scents, vec2(b.x, a.y)), texture(u_scents, a), lower.x),
        lower.y);
}

void main() {
    vec4 scent = smoothed();
    float core = u_scent_core * scent.a * scent.a * scent.a;
    scent.rgb = mix(scent.rgb, vec3(core > 0.0 ? scent.a : 0.0), abs(core));
    vec2 border = min(40.0 * min(v_texel, 1.0 - v_texel), 1.0);
    // Faint scent stays faint, so that the eye follows the strong trails.
    colour = scent * (0.3 + 0.6 * scent.a) * border.x * border.y;
}
