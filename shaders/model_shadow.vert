#version 330 core
// A model flattened onto the ground along the sun's rays.
#include "scene.glsl"
#include "model.glsl"

uniform float u_body_shadow;

flat out float v_darkness;

void main() {
    vec3 point, normal;
    model_vertex(point, normal);
    gl_Position = to_clip(point - u_sun * (point.y - u_floor) / u_sun.y);
    v_darkness = u_body_shadow * posed_colour.a;
}
