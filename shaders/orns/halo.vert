#version 330 core
// The halo of an Orn that glows: a square that faces the eye.
#include "common/scene.glsl"
#include "orns/orn.glsl"

out vec2 v_corner;
flat out vec4 v_light;  // its colour and its strength

void main() {
    v_corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec3 offset = orn_centre() - u_eye;
    float distance = length(offset);

    // A light that is too far to have a size still shows, as a star does.
    float radius = 2.0 * in_build.x * sqrt(max(in_glow, 1.0));
    float drawn = max(radius, 3.5 * distance / u_pixels_per_radian);
    float near = smoothstep(1.0, 4.0, distance / in_build.x);
    vec3 colour = orn_colour();
    v_light.rgb = colour / max(max(colour.r, colour.g), max(colour.b, 1e-3));
    v_light.a = min(in_glow, 1.0) * near * radius / drawn * (1.0 - 0.6 * fog_at(distance));

    // It stands in front of the body, and is smaller there by as much as it is nearer.
    offset = facing_eye(offset, v_corner * drawn);
    gl_Position = to_clip(u_eye + offset * (1.0 - 0.6 * in_build.x / distance));
    if (!(v_light.a > 0.0)) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
