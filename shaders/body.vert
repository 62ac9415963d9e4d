#version 330 core
// An Orn's body, an instance each: the beak grows with speed, wings beat and tails sway.
#include "scene.glsl"

// SHAPE and FOLDING are defined for each program, since software would run every branch of a uniform.
const int ARROW = 0, BIRD = 1, FISH = 2;

in vec3 in_vertex;
in vec3 in_normal;
in vec3 in_finish;      // shade, beak, and how far along the beak's shaft
in vec4 posed_centre;   // and length
in vec4 posed_forward;  // and pace
in vec4 posed_up;       // and beat
in vec4 posed_colour;   // and opacity
in vec2 posed_fog_fold;
in vec3 in_standing_vertex;  // of a bird whose wings are folded
in vec3 in_standing_normal;

uniform vec3 u_beak;  // in linear light

out vec4 v_colour;

void main() {
    float pace = posed_forward.w, beat = posed_up.w, effort = min(0.2 + 1.2 * pace, 1.0);
    vec3 vertex = in_vertex, normal = in_normal;
    vertex.z += in_finish.z * BEAK_GROWTH * pace;

    // A wave runs out along a bird's wings, and back along a fish's body.
    if (SHAPE == BIRD) {
        float along = max(abs(vertex.x) - 0.06, 0.0), wave = sin(beat - 1.3 * along) * effort;
        vertex.y += along * (0.1 + 0.65 * wave);
        vertex.x *= 1.0 - 0.3 * along * wave * wave;
        normal.x -= sign(vertex.x) * normal.y * 0.65 * wave * step(0.06, along);
        normal = normalize(normal);
    }
#if FOLDING
    // A bird stands up, and bobs its head as it walks. An arrow's wings close and a fish rests.
    float fold = posed_fog_fold.y, walking = min(12.0 * pace, 1.0);
    if (SHAPE == BIRD) {
        vec3 standing = in_standing_vertex;
        standing.z += 0.04 * walking * sin(beat) * smoothstep(0.1, 0.25, standing.z);
        vertex = mix(vertex, standing, fold);
        normal = normalize(mix(normal, in_standing_normal, fold) + 1e-6);
    }
    if (SHAPE == ARROW) vertex.x -= 0.9 * fold * (vertex.x - clamp(vertex.x, -0.16, 0.16));
    effort *= 1.0 - fold * (1.0 - walking);
#endif
    if (SHAPE == FISH) {
        float along = 0.4 - vertex.z, wave = sin(beat - 3.0 * along) * effort;
        vertex.x += (0.02 + 0.15 * along * along) * wave;
        normal = normalize(normal + vec3(0.0, 0.0, normal.x * 0.5 * along * wave));
    }

    mat3 turn = mat3(cross(posed_up.xyz, posed_forward.xyz), posed_up.xyz, posed_forward.xyz);
    vec3 point = posed_centre.xyz + turn * vertex * posed_centre.w;
    gl_Position = to_clip(point);

    // A beak shines by itself and keeps out of the fog, so that it is always plain to see.
    float beak = in_finish.y;
    vec3 paint = mix(posed_colour.rgb * in_finish.x, u_beak, beak);
    vec3 light = lit(paint, turn * normal, normalize(u_eye - point));
    light = mix(light, paint, 0.72 * beak);
    light = mix(light, u_fog, posed_fog_fold.x * (1.0 - 0.9 * beak));
    v_colour = vec4(to_screen(light), posed_colour.a);
}
