#version 330 core
// The soft blob of an Orn's shadow on the meshes' shadow map.

flat in vec2 v_shadow;
out vec4 colour;

void main() {
    vec2 place = gl_PointCoord * 2.0 - 1.0;
    colour = vec4(v_shadow * max(1.0 - dot(place, place), 0.0), 0.0, 0.0);
}
