#version 330 core
// Nearly clear, with a line and a glow along its edges, its outline and where it meets the ground.
#include "common/normalize.glsl"

const int SPHERE = 0, BOX = 1, CYLINDER = 2;

in vec3 v_place;
in vec3 v_normal;
in vec3 v_to_eye;
in float v_height;
flat in vec4 v_extent;
flat in vec3 v_colour;
out vec4 colour;

// How much shows at a distance from an edge, given a pixel's size in the same units.
float edge(float distance, float pixel) {
    float least = min(v_extent.x, min(v_extent.y, v_extent.z));
    float line = clamp(1.9 - distance / (pixel + 1e-12), 0.0, 1.0);
    return max(0.7 * line, 0.14 * exp(-7.0 * max(distance, 0.0) / least));
}

float edge(float distance) {
    return edge(distance, length(vec2(dFdx(distance), dFdy(distance))));
}

void main() {
    vec3 within = (1.0 - abs(v_place)) * v_extent.xyz;
    float facing = dot(safe_normalize(v_normal), safe_normalize(v_to_eye));
    float outline = edge(0.5 * v_extent.x * facing * facing, length(v_to_eye) * v_extent.w);
    float rim = outline;
    if (SHAPE == BOX) {
        // The distance to this face itself is left out.
        vec3 edges = vec3(edge(within.x), edge(within.y), edge(within.z));
        edges *= step(1e-7, fwidth(v_place)) * step(1e-5, 1.0 - abs(v_place));
        rim = max(edges.x, max(edges.y, edges.z));
    }
    if (SHAPE == CYLINDER) {
        float cap = edge((1.0 - length(v_place.xz)) * v_extent.x), side = edge(within.y);
        rim = abs(v_place.y) > 0.99999 ? cap : max(side, outline);
    }
    rim = max(rim, edge(v_height));
    // The far side is the fainter, which tells the eye which way round the shape is.
    colour = vec4(v_colour, (0.05 + rim) * (gl_FrontFacing ? 1.0 : 0.5) * step(0.0, v_height));
}
