#version 330 core
// A crisp line around a faint fill that deepens toward it.

const int SPHERE = 0;

in vec2 v_place;
flat in vec3 v_extent;
flat in vec3 v_colour;
out vec4 colour;

void main() {
    float least = min(v_extent.x, v_extent.y);
    vec2 beyond = abs(v_place) - v_extent.xy;
    float inside = SHAPE == SPHERE ? (1.0 - length(v_place / v_extent.xy)) * least
                                   : -max(beyond.x, beyond.y);
    float pixel = length(vec2(dFdx(inside), dFdy(inside))) + 1e-12;
    float width = clamp(v_extent.z / pixel, 0.6, 2.0);
    float line = clamp(width + 0.5 - abs(inside) / pixel, 0.0, 1.0);
    vec2 depth = SHAPE == SPHERE ? vec2(inside, 1e30) : -beyond;
    vec2 clear = 1.0 - exp(-max(depth, 0.0) / min(0.25 * least, 16.0 * v_extent.z));
    float fill = (0.28 - 0.17 * clear.x * clear.y) * step(0.0, inside);
    colour = vec4(v_colour, mix(fill, 0.9, line));
}
