#version 330 core
// A model flattened onto the ground along the sun's rays. As it climbs, only its soft shadow stays.
#include "scene.glsl"
#include "model.glsl"

uniform float u_body_shadow;

flat out float v_darkness;

void main() {
    vec3 point, normal;
    model_vertex(point, normal);
    gl_Position = to_clip(point - u_sun * (point.y - u_floor) / u_sun.y);

    float height = (posed_centre.y - u_floor) / posed_centre.w;
    float clear = 1.0 - fog_at(length(posed_centre.xyz - u_eye));
    v_darkness = u_body_shadow * posed_colour.a * clear * (1.0 - smoothstep(1.0, 4.0, height));
    if (!(height > 0.0 && v_darkness > 0.0)) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
