#version 330 core
// A mesh obstacle, as seen from the eye, laid flat on the ground's shadow map, or from the sun.
#include "common/scene.glsl"
#include "scenery/sun_map.glsl"

const int FROM_EYE = 0, FLAT = 1, FROM_SUN = 2;

uniform mat4 u_model;
uniform mat3 u_normal_matrix;
uniform vec4 u_paint;  // a colour in place of the vertices' own, if its alpha is 1

in vec3 in_vertex;
in vec3 in_normal;
in vec3 in_colour;
in vec2 in_uv;

out vec3 v_point;
out vec3 v_normal;
out vec3 v_paint;
out vec2 v_uv;

void main() {
    v_point = (u_model * vec4(in_vertex, 1.0)).xyz;
    v_normal = u_normal_matrix * in_normal;
    v_paint = mix(in_colour, u_paint.rgb, u_paint.a);
    v_uv = in_uv;
    if (PASS == FROM_EYE) gl_Position = to_clip(v_point);
    if (PASS == FLAT) gl_Position = vec4(on_shadow_map(v_point), 0.0, 1.0);
    if (PASS == FROM_SUN) gl_Position = vec4(from_sun(v_point), 1.0);
}
