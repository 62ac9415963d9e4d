#version 330 core
// The lower half of the globe when no ground is drawn on it.
#include "scenery/dither.glsl"

in vec3 v_colour;
out vec4 colour;

void main() {
    colour = vec4(v_colour + dither(), 1.0);
}
