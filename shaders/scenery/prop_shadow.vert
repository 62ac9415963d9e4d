#version 330 core
// A prop laid flat on the map of shadows. What glows fully casts none.
#include "common/scene.glsl"
#include "scenery/batch.glsl"

out vec4 v_colour;

void main() {
    gl_Position = vec4(on_shadow_map(placed_vertex()), 0.0, 1.0);
    v_colour = vec4(1.0, 1.0, 1.0, 0.8 * max(1.0 - in_colour.a, 0.0));
}
