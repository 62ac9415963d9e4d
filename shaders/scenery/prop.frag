#version 330 core
// A sphere, box or cylinder, lit and fogged.
#include "common/scene.glsl"
#include "common/light.glsl"
#include "common/subject.glsl"

in vec3 v_point;
in vec3 v_normal;
flat in vec4 v_paint;  // and glow
out vec4 colour;

void main() {
    if (hides_subject(v_point)) discard;
    vec3 to_eye = u_eye - v_point;
    float distance = length(to_eye), glow = v_paint.a;
    vec3 normal = safe_normalize(v_normal);
    vec3 light = scenery_exposure() * lit(v_paint.rgb, v_point, normal, to_eye / distance, vec3(1.0));
    light = mix(tone_mapped(light), v_paint.rgb, min(glow, 1.0));
    if (glow > 1.0) {
        // A lamp pales toward its middle, as a flame does.
        float facing = max(dot(normal, to_eye) / distance, 0.0);
        light = min(v_paint.rgb * (0.8 + 1.2 * facing * facing), 1.0) + vec3(0.0, 0.0, 0.02 * facing * facing * facing);
    }
    light = mix(light, u_fog, fog_at(distance) * max(1.0 - 2.0 * glow, 0.0));
    colour = vec4(to_screen(light), 1.0);
}
