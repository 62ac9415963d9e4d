#version 330 core
// A plant and its reflection, on one upright card that faces the eye.
#include "scene.glsl"
#include "marsh.glsl"

in vec4 in_card;  // x, z, width and height
in float in_picture;

uniform sampler2D u_plants;  // square pictures side by side
uniform float u_time;

out vec3 v_colour;
out vec3 v_texel;  // with y below 0 in the reflection; and how far ripples shift that
out vec3 v_ripples;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    vec3 foot = vec3(in_card.x, u_floor, in_card.y);
    vec2 away = normalize(foot.xz - u_eye.xz + 1e-6);
    vec3 point = foot + vec3(-away.y, 0.0, away.x) * in_card.z * corner.x / 2.0;
    point.y += in_card.w * corner.y;
    gl_Position = at_any_depth(to_clip(point));

    vec2 size = vec2(textureSize(u_plants, 0));
    float each = size.y / size.x, shift = 0.008 * distance(foot, u_eye) / abs(in_card.z);
    v_texel = vec3((in_picture + 0.5 + 0.5 * corner.x) * each, corner.y, min(shift, 0.15) * each);
    v_colour = silhouette(foot);
    // Every card sees the same ripples along a line of sight, which is level for this purpose.
    vec3 sight = (point - u_eye) / distance(foot, u_eye);
    v_ripples = among_ripples(vec3(sight.x, 0.0, sight.z), u_time);
    v_ripples += vec3(u_eye.xz + vec2(0.0, u_time * 0.3), 45.0) / 45.0 * -sight.y;
}
