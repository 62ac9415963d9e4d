#version 330 core
// An Orn's body, an instance each: the beak grows with speed, wings beat and tails sway.
#include "scene.glsl"

// SHAPE is defined for each program, since software would run every branch of a uniform.
const int BIRD = 1, FISH = 2;

in vec3 in_vertex;
in vec3 in_normal;
in vec3 in_finish;      // shade, beak, and how far along the beak's shaft
in vec4 posed_centre;   // and length
in vec4 posed_forward;  // and pace
in vec4 posed_up;       // and beat
in vec4 posed_colour;   // and opacity
in float posed_fog;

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
    light = mix(light, u_fog, posed_fog * (1.0 - 0.9 * beak));
    v_colour = vec4(to_screen(light), posed_colour.a);
}
