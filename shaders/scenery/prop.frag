#version 330 core
// A sphere, box or cylinder, lit and fogged.
#include "common/scene.glsl"

in vec3 v_point;
in vec3 v_normal;
flat in vec4 v_paint;  // and glow
out vec4 colour;

void main() {
    vec3 to_eye = u_eye - v_point;
    float distance = length(to_eye), glow = v_paint.a;
    vec3 light = lit(v_paint.rgb, safe_normalize(v_normal), to_eye / distance);
    light = mix(light, v_paint.rgb, glow * (1.0 - step(v_paint.r, light.r)));
    light = mix(light, u_fog, fog_at(distance) * max(1.0 - 2.0 * glow, 0.0));
    colour = vec4(to_screen(light), 1.0);
}
