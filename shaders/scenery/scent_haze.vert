#version 330 core
// The scent between the eye and a far face of the world's cube, a face to an instance.
// A haze has no fine detail, so a ray to each vertex does as well as one to each pixel.
#include "common/scene.glsl"

in vec3 in_vertex;

uniform sampler3D u_scents;   // colour times strength, and strength
uniform float u_size;         // of the world
uniform float u_solid_floor;  // the y under which nothing shows

out vec4 v_colour;

const int STEPS = 56;

void main() {
    // The cube runs from -1 to 1 here.
    float side = float(gl_InstanceID & 1) * 2.0 - 1.0;
    vec3 end = vec3(in_vertex.xy, side), eye = 2.0 * u_eye / u_size;
    int axis = gl_InstanceID / 2;
    end = axis == 0 ? end.zxy : axis == 1 ? end.yzx : end;
    gl_Position = to_clip(end * u_size / 2.0);
    v_colour = vec4(0.0);
    if (eye[axis] * side >= 1.0) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
        return;
    }

    vec3 ray = end - eye, entries = (-sign(ray) - eye) / (ray + 1e-12);
    entries = mix(entries, vec3(0.0), equal(ray, vec3(0.0)));
    float entry = clamp(max(entries.x, max(entries.y, entries.z)), 0.0, 1.0);
    vec3 stride = ray * (1.0 - entry) / float(STEPS), point = eye + ray * entry + stride / 2.0;
    float lowest = 2.0 * u_solid_floor / u_size;
    vec4 sum = vec4(0.0);
    for (int n = 0; n < STEPS; n++, point += stride) {
        vec4 scent = textureLod(u_scents, point.zyx / 2.0 + 0.5, 0.0);
        sum += scent * scent.a * scent.a * step(lowest, point.y);
    }
    // However deep the haze, the sky shows through it.
    float depth = 11.0 * sum.a * length(stride);
    v_colour = sum / (sum.a + 1e-9) * 0.66 * depth / (1.0 + depth);
}
