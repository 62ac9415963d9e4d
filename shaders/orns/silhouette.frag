#version 330 core
// How much of a pixel three tapered strips cover, through a slightly soft lens.

flat in vec4 v_colour;
flat in float v_power;
flat in vec3 v_cos;
flat in vec3 v_sin;
flat in vec3 v_along;
flat in vec3 v_across;
flat in vec3 v_length;
flat in vec3 v_width;
flat in vec3 v_taper;
out vec4 colour;

// In pixels. At this radius the blur's samples have the same sum wherever the grid falls.
const float BLUR = 1.23;

vec3 blurred_bar(vec3 place, vec3 half_size) {
    return smoothstep(-BLUR, BLUR, place + half_size) - smoothstep(-BLUR, BLUR, place - half_size);
}

void main() {
    vec2 place = gl_PointCoord - 0.5;
    vec3 along = place.x * v_cos + place.y * v_sin - v_along;
    vec3 across = place.y * v_cos - place.x * v_sin - v_across;
    vec3 width = v_width * (1.0 - v_taper * clamp(along, -v_length, v_length));
    float cover = dot(blurred_bar(along, v_length), blurred_bar(across, width));
    colour = vec4(v_colour.rgb, 1.0 - pow(max(1.0 - v_colour.a * min(cover, 1.0), 1e-6), v_power));
}
