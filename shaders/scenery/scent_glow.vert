#version 330 core
// The square of a flat world's floor that its scents cover.
#include "common/scene.glsl"
#include "scenery/plane.glsl"

in vec3 in_vertex;

uniform float u_size;  // of the world

out vec2 v_texel;

void main() {
    v_texel = in_vertex.yx / 2.0 + 0.5;
    gl_Position = to_clip(from_plane(in_vertex.xy * u_size / 2.0, u_plane_level));
}
