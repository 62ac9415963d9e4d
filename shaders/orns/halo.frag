#version 330 core
// Light that falls away from a white-hot middle, premultiplied.

in vec2 v_corner;
flat in vec4 v_light;
out vec4 colour;

void main() {
    float squared = dot(v_corner, v_corner), inside = max(1.0 - squared, 0.0);
    float spread = inside * inside / (1.0 + 16.0 * squared), core = spread * spread * spread;
    colour = vec4(mix(v_light.rgb, vec3(1.0), 0.7 * core), 1.0) * (spread * v_light.a);
}
