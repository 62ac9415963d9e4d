#version 330 core
// A prop as the sun sees it, for its shadow on meshes. What glows casts none.
#include "scenery/batch.glsl"
#include "scenery/sun_map.glsl"

out vec4 v_colour;

void main() {
    gl_Position = vec4(in_colour.a > 0.0 ? vec3(2.0) : from_sun(placed_vertex()), 1.0);
    v_colour = vec4(1.0);
}
