#version 330 core
// A place in a flat world: a rectangle on the floor, with room for the line around it.
#include "common/scene.glsl"
#include "scenery/batch.glsl"
#include "scenery/plane.glsl"

uniform float u_size;  // of the world

out vec2 v_place;  // from its centre, along its own axes
flat out vec3 v_extent;  // half its size, and half the width of its line
flat out vec3 v_colour;

void main() {
    vec2 half_size = in_plane(in_half_size);
    v_place = in_vertex.xy * (half_size + 0.02 * u_size);
    v_extent = vec3(half_size, 0.0009 * u_size);
    v_colour = in_colour.rgb;
    vec3 point = in_centre + turned(from_plane(v_place, 0.0));
    gl_Position = to_clip(from_plane(in_plane(point), u_plane_level));
}
