#version 330 core
// A prop laid flat on the map of shadows. What glows fully casts none.
#include "scene.glsl"

in vec3 in_vertex;
in vec3 in_centre;
in vec3 in_half_size;
in vec4 in_colour;  // and glow

out vec4 v_colour;

void main() {
    gl_Position = vec4(on_shadow_map(in_centre + in_vertex * in_half_size), 0.0, 1.0);
    v_colour = vec4(1.0, 1.0, 1.0, 0.8 * (1.0 - in_colour.a));
}
