#version 330 core
// The soft blob of an Orn's shadow.

flat in float v_darkness;
out vec4 colour;

void main() {
    vec2 place = gl_PointCoord * 2.0 - 1.0;
    float inside = max(1.0 - dot(place, place), 0.0);
    colour = vec4(1.0, 1.0, 1.0, v_darkness * inside);
}
