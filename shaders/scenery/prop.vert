#version 330 core
// A sphere, box or cylinder, an instance each.
#include "common/scene.glsl"
#include "scenery/batch.glsl"

in vec3 in_normal;

out vec3 v_point;
out vec3 v_normal;
flat out vec4 v_paint;

void main() {
    v_point = placed_vertex();
    // The ground writes no depths, so what is under it is flattened onto it instead.
    if (in_colour.a == 0.0) v_point.y = max(v_point.y, u_floor);
    v_normal = turned(in_normal);
    v_paint = vec4(to_linear(in_colour.rgb), in_colour.a);
    gl_Position = to_clip(v_point);
}
