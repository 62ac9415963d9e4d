#version 330 core
// A twig, girder or wire, as a ribbon that faces the eye. With PLAIN defined it is white.
#include "common/scene.glsl"
#include "scenery/marsh.glsl"

in vec4 in_start;  // from the ground, and its radius
in vec4 in_end;

out vec3 v_colour;
out vec2 v_across;  // pixels from the middle, and to the edge

void main() {
    vec4 end = (gl_VertexID & 2) == 0 ? in_start : in_end;
    vec3 point = end.xyz + vec3(0.0, u_floor, 0.0), to_eye = u_eye - point;
    vec3 across = cross(in_end.xyz - in_start.xyz, to_eye);
    float pixel = length(to_eye) / u_pixels_per_radian, side = float(gl_VertexID & 1) * 2.0 - 1.0;
    pixel *= 1.0 + min(-0.12 * min(end.y, 0.0), 3.0);  // A reflection is blurred.
    v_across = vec2(side * (end.w / pixel + 1.0), end.w / pixel);
    point += across / max(length(across), 1e-20) * v_across.x * pixel;
    gl_Position = at_any_depth(to_clip(point));
#ifdef PLAIN
    v_colour = vec3(1.0);
#else
    v_colour = silhouette(point);
#endif
}
