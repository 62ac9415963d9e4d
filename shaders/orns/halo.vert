#version 330 core
// The halo of an Orn that glows, or its reflection in the ground: a square that faces the eye.
#include "common/scene.glsl"
#include "orns/orn.glsl"

uniform bool u_reflected;

out vec2 v_corner;
flat out vec4 v_light;  // its colour and its strength

void main() {
    v_corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec3 centre = orn_centre();
    float height = centre.y - u_floor, strength = min(in_glow, 1.0);
    vec2 stretch = vec2(1.0);
    if (u_reflected) {
        // Ripples draw it out, and sway it.
        centre.y -= height * (2.0 + 0.04 * sin(2.0 * u_time + 2.4 * in_id));
        stretch = vec2(0.7, 1.4 + min(0.1 * height / in_build.x, 1.6));
        strength *= 0.4 / stretch.y * step(0.0, min(height, u_eye.y - u_floor));
    }
    vec3 offset = centre - u_eye;
    float distance = length(offset);

    // A light that is too far to have a size still shows, as a star does.
    float radius = in_build.x * (2.0 + 1.2 * in_glow);
    float drawn = max(radius, 5.0 * distance / u_pixels_per_radian);
    strength *= sqrt(radius / drawn) * smoothstep(1.0, 4.0, distance / in_build.x);
    vec3 colour = orn_colour();
    v_light = vec4(colour / max(max(colour.r, colour.g), max(colour.b, 1e-3)), strength * (1.0 - 0.6 * fog_at(distance)));

    // It stands in front of the body, and is smaller there by as much as it is nearer.
    offset = facing_eye(offset, v_corner * stretch * drawn);
    gl_Position = to_clip(u_eye + offset * (1.0 - 0.6 * in_build.x / distance));
    if (v_light.a < 0.004) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
