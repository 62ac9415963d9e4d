#version 330 core
// A place's name, lying on the floor or standing to face the eye.
#include "common/scene.glsl"
#include "scenery/plane.glsl"

uniform vec3 u_centre;  // of the place
uniform mat3 u_axes;    // from there to its sides
uniform int u_shape;    // a sphere, a box or a cylinder
uniform vec3 u_up;
uniform vec2 u_half_size;
uniform vec3 u_ink;
uniform bool u_standing;

out vec2 v_texel;
flat out vec4 v_ink;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec3 middle = u_standing ? u_centre : from_plane(in_plane(u_centre), u_plane_level);
    vec3 to_eye = u_eye - middle, normal = from_plane(vec2(0.0), 1.0);
    // From behind a plane it is turned over, so that it still reads.
    normal = u_standing ? safe_normalize(to_eye + 1e-6) : normal * sign(dot(normal, to_eye));
    vec3 right = safe_normalize(cross(u_up, normal) + vec3(1e-6, 0.0, 0.0));
    vec3 up = cross(normal, right), along = abs(up * u_axes);

    // It is just clear of the place, where Orns gather: above it, or on a level floor in front.
    float reach = u_shape == 0 ? length(along)
                : along.y + (u_shape == 1 ? along.x + along.z : length(along.xz));
    // Near the eye it shrinks, so as not to fill the view.
    vec2 half_size = u_half_size * min((u_standing ? 0.015 : 0.022) * length(to_eye) / u_half_size.y, 1.0);
    vec2 offset = (2.0 * corner - 1.0) * half_size;
    offset.y += (reach + 1.1 * half_size.y) * (u_standing || u_upright_plane ? 1.0 : -1.0);
    gl_Position = to_clip(middle + right * offset.x + up * offset.y);
    v_texel = vec2(corner.x, 1.0 - corner.y);
    v_ink = vec4(u_ink, 0.9);
}
