#version 330 core
// The upper half of the globe.
#include "common/scene.glsl"
#include "scenery/globe.glsl"

in vec3 in_vertex;  // a direction

out vec3 v_direction;

void main() {
    v_direction = in_vertex - vec3(0.0, 0.004, 0.0);  // The ground overlaps it, and leaves no crack.
    gl_Position = at_infinity(v_direction);
}
