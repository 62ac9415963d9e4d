#version 330 core
// A ribbon that faces the eye, from an Orn back through the marks of where it has been.
#include "common/scene.glsl"
#include "orns/orn.glsl"

const int MARKS = 32;

uniform sampler2D u_marks;    // a column for each Orn, newest first
uniform float u_ages[MARKS];  // in lifetimes of a trail

out vec4 v_colour;
out float v_across;

vec3 mark(int index) {
    if (index < 0) return orn_centre();
    return texelFetch(u_marks, ivec2(gl_InstanceID, min(index, MARKS - 1)), 0).xyz + orn_lift();
}

// A mark, or the trail's end if that comes first. When frames are few, it lies far from any mark.
vec3 mark_or_end(int index) {
    if (index < 0 || u_ages[index] <= 1.0) return mark(index);
    float newer = index == 0 ? 0.0 : min(u_ages[index - 1], 1.0);
    return mix(mark(index - 1), mark(index), (1.0 - newer) / (u_ages[index] - newer));
}

void main() {
    int index = gl_VertexID / 2 - 1;
    vec3 point = mark_or_end(index), to_eye = u_eye - point;
    float distance = length(to_eye);
    float life = index < 0 ? 1.0 : clamp(1.0 - u_ages[index], 0.0, 1.0);
    vec3 across = cross(mark(index - 1) - mark(index + 1), to_eye);
    across /= max(length(across), 1e-20);

    // What is thinner than a pixel is drawn fainter instead.
    float width = in_build.x * (0.015 + 0.065 * life), drawn = max(width, distance / u_pixels_per_radian);
    v_across = float(gl_VertexID & 1) * 2.0 - 1.0;
    gl_Position = to_clip(point + across * v_across * drawn);

    float near = smoothstep(1.5, 5.0, distance / in_build.x);
    float opacity = 0.6 * life * near * width / drawn * (1.0 - fog_at(distance));
    v_colour = vec4(orn_colour(), opacity);
}
