#version 330 core
// The sky, from its map.
#include "common/normalize.glsl"
#include "scenery/sky_map.glsl"

uniform sampler2D u_sky;

in vec3 v_direction;
out vec4 colour;

void main() {
    colour = vec4(textureLod(u_sky, on_sky_map(v_direction), 0.0).rgb, 1.0);
}
