#version 330 core
// A mesh's shadow, which has its texture's holes, and nothing from under the ground.

uniform sampler2D u_texture;
uniform float u_solid_floor;

in vec3 v_point;
in vec2 v_uv;
out vec4 colour;

void main() {
    if (texture(u_texture, v_uv).a < 0.5 || v_point.y < u_solid_floor) discard;
    colour = vec4(vec3(0.8), 1.0);
}
