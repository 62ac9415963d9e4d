#version 330 core
// A plant and its reflection, on one upright card that faces the eye.
#include "common/scene.glsl"
#include "scenery/marsh.glsl"

in vec4 in_card;     // x, z, stretch and height
in vec2 in_picture;  // which it is, and how far up its square the plant reaches

uniform float u_pictures;  // how many there are, side by side

flat out vec3 v_colour;
flat out vec3 v_mist;    // what the mist on the water adds to that, at the foot
flat out vec2 v_shifts;  // how far ripples and the wind move the picture
flat out float v_top;
out vec2 v_texel;        // with y below 0 in the reflection
out vec3 v_ripples;      // the phases of three waves, in turns

void main() {
    vec2 corner = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    float width = in_card.z * in_card.w / in_picture.y;
    vec3 foot = vec3(in_card.x, u_floor, in_card.y);
    vec2 away = safe_normalize(foot.xz - u_eye.xz + 1e-6);
    vec3 point = foot + vec3(-away.y, 0.0, away.x) * width * corner.x / 2.0;
    point.y += in_card.w * corner.y;
    gl_Position = at_any_depth(to_clip(point));

    float range = distance(foot, u_eye), gust = sin(1.4 * u_time + 0.4 * foot.x) * sin(0.5 * u_time);
    v_colour = silhouette(foot);
    v_mist = (haze(away) - v_colour) * 0.2 * smoothstep(150.0, 800.0, range);
    v_top = in_picture.y;
    v_texel = vec2((in_picture.x + 0.5 + 0.5 * corner.x) / u_pictures, corner.y);
    v_shifts = vec2(min(0.0012 * range / abs(width), 0.08), 0.04 * gust / width) / u_pictures;
    // Neighbouring cards share their ripples, which depend on the line of sight.
    vec3 sight = (point - u_eye) / range;
    v_ripples = sight.y * vec3(-171.0, -277.0, -389.0) + u_time * vec3(0.5, -0.7, 0.9);
    v_ripples += (sight.x + 0.6 * sight.z) * vec3(23.0, -37.0, 11.0);
}
