#version 330 core
// A model flattened onto the ground along the sun's rays.
#include "common/scene.glsl"
#include "orns/model.glsl"

uniform float u_body_shadow;
uniform float u_shadow_reach;  // in body lengths from the eye

flat out float v_darkness;

void main() {
    vec3 point, normal;
    Pose pose = model_vertex(point, normal);
    gl_Position = to_clip(point - u_sun * (point.y - u_floor) / u_sun.y);

    // Far off, and high up, only the soft shadow stays.
    float height = (pose.centre.y - u_floor) / in_build.x, lengths = pose.away / in_build.x;
    v_darkness = u_body_shadow * orn_detail() * step(0.0, height) * (1.0 - smoothstep(1.0, 4.0, height));
    v_darkness *= (1.0 - smoothstep(0.6, 1.0, lengths / u_shadow_reach)) * (1.0 - fog_at(pose.away));
    if (v_darkness <= 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
