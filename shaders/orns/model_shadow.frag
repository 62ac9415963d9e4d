#version 330 core
#include "orns/model_texture.glsl"

flat in float v_darkness;
out vec4 colour;

void main() {
    textured();
    // Behind all but the ground, and at one depth, so that no pixel is darkened twice.
    gl_FragDepth = 0.9999998;
    colour = vec4(0.0, 0.0, 0.0, v_darkness);
}
