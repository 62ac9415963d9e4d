#version 330 core
// A dart with soft edges: widest near the tail, and narrowing into the beak.

flat in vec4 v_colour;
flat in vec4 v_beak;
flat in vec4 v_axes;
flat in vec2 v_size;
out vec4 colour;

void main() {
    vec2 place = gl_PointCoord - 0.5;
    float along = dot(place, v_axes.xy), across = abs(dot(place, v_axes.zw));
    float forward = along / v_size.x;
    float width = v_size.y * clamp(0.42 - 0.62 * forward, 0.2, 0.85);
    float inside = clamp(width - across + 0.5, 0.0, min(2.0 * width, 1.0));
    inside *= clamp(v_size.x - abs(along) - 0.3 * (width - across) * step(along, 0.0) + 0.5, 0.0, 1.0);
    float beak = clamp((forward - v_beak.w) * v_size.x + 0.5, 0.0, 1.0);
    colour = vec4(mix(v_colour.rgb, v_beak.rgb, beak), v_colour.a * inside);
}
