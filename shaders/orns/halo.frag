#version 330 core
// Light that falls away from a white-hot middle, premultiplied.

in vec2 v_corner;
flat in vec4 v_light;
out vec4 colour;

void main() {
    float squared = dot(v_corner, v_corner), inside = max(1.0 - squared, 0.0);
    float spread = inside * inside * (0.08 + 0.92 / (1.0 + 36.0 * squared));
    // Its fringe has a deeper colour, so that many which overlap do not wash out.
    vec3 light = v_light.rgb * mix(v_light.rgb, vec3(1.0), spread);
    colour = vec4(mix(light, vec3(1.0), 0.9 * spread * spread * spread), 1.0) * (spread * v_light.a);
}
