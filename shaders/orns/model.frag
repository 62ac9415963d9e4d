#version 330 core
// A model's own colours, or the Orn's with the model's light and dark markings kept.
#include "common/scene.glsl"
#include "common/light.glsl"
#include "orns/model_texture.glsl"

uniform vec3 u_mean;
uniform float u_tint;

in vec3 v_paint;
in vec3 v_front;
in vec3 v_back;
flat in vec4 v_dye;
flat in float v_fog;
out vec4 colour;

const vec3 BRIGHTNESS = vec3(0.2126, 0.7152, 0.0722);

void main() {
    vec3 own = to_linear(v_paint * textured());
    float marking = (dot(own, BRIGHTNESS) + 0.02) / (dot(u_mean, BRIGHTNESS) + 0.02);
    vec3 dyed = mix(v_dye.rgb * min(marking * marking, 1.0), vec3(u_tint), 0.7 * smoothstep(1.2, 3.0, marking));
    vec3 light = ((1.0 - u_tint) * own + dyed) * (gl_FrontFacing ? v_front : v_back);
    colour = vec4(to_screen(mix(tone_mapped(light), u_fog, v_fog)), v_dye.a);
}
