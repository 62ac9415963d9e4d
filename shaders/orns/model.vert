#version 330 core
// A user's model, lit at its vertices on both sides. model.frag paints it.
#include "common/scene.glsl"
#include "common/light.glsl"
#include "orns/model.glsl"

in vec3 in_paint;

uniform vec3 u_mean;  // the model's colour from afar, in linear light
uniform float u_tint;

out vec3 v_paint;
out vec3 v_front;
out vec3 v_back;
flat out vec4 v_dye;  // the part of the Orn's colour that is not the model's own, and opacity
flat out float v_fog;

void main() {
    vec3 point, normal;
    Pose pose = model_vertex(point, normal);
    gl_Position = to_clip(point);

    vec3 to_eye = safe_normalize(u_eye - point), white = vec3(0.5 + 0.5 * orn_shade()) * pose.light;
    vec3 open = orn_light();
    float glow = min(in_glow, 1.0);
    v_paint = in_paint;
    v_front = mix(lit(white, point, normal, to_eye, open), vec3(1.5), glow);
    v_back = mix(lit(white, point, -normal, to_eye, open), vec3(1.5), glow);
    v_dye = vec4(max(to_linear(orn_colour()) - (1.0 - u_tint) * u_mean, 0.0) * sign(u_tint), orn_detail());
    v_fog = pose.fog;
}
