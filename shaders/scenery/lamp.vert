#version 330 core
// The halo of a lamp, an instance each.
#include "common/scene.glsl"
#include "scenery/batch.glsl"

uniform float u_lamp_halo;  // its strength

const float WIDTH = 6.2;  // in widths of the lamp

out vec2 v_corner;
flat out vec4 v_light;

void main() {
    v_corner = in_vertex.xy;
    vec3 offset = in_centre - u_eye;
    float radius = WIDTH * in_half_size.x;
    v_light = vec4(in_colour.rgb, u_lamp_halo * smoothstep(0.3, 1.5, length(offset) / radius));
    gl_Position = to_clip(u_eye + facing_eye(offset, v_corner * radius));
}
