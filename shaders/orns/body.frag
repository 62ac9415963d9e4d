#version 330 core
// A near body, lit at each pixel.
#include "common/scene.glsl"
#include "orns/body_light.glsl"

in vec4 v_colour;  // in linear light, and opacity
in vec3 v_point;
in vec3 v_normal;
in vec4 v_finish;  // shade, beak, fog and nearness
flat in vec4 v_exposure;
out vec4 colour;

void main() {
    // With multisampling, a pixel's centre may lie outside its triangle, and so out of range.
    vec4 finish = clamp(v_finish, vec4(0.0), vec4(2.0, 1.0, 1.0, 1.0));
    vec3 normal = safe_normalize(v_normal + 1e-6);
    vec3 seen = body_colour(v_colour.rgb, finish.xy, v_point, normal, v_exposure, finish.z, finish.w);
    colour = vec4(seen, v_colour.a);
}
