#version 330 core
// A wand's parts: solid (finish 0), glowing (1), or a bubble that shows only at its rim (2).
#include "common/normalize.glsl"

in vec3 normal;
in vec3 to_eye;
flat in vec4 paint;
flat in float finish;
out vec4 colour;

void main() {
    vec3 n = safe_normalize(normal);
    float rim = 1.0 - abs(dot(n, safe_normalize(to_eye)));
    colour = paint;
    if (finish < 0.5) {
        colour.rgb = paint.rgb * (0.8 + 0.25 * n.y) + 0.3 * rim * rim;
    } else if (finish > 1.5) {
        colour.a *= 0.12 + smoothstep(0.3, 0.75, rim);
    }
    colour = min(colour, 1.0);
}
