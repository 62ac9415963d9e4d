#version 330 core
// Unwraps six faces, three by two, into an equirectangular picture or a dome master.

#include "post/fisheye.glsl"

const float PI = 3.14159265;

uniform sampler2D u_faces;
uniform mat3 u_turns[6];  // from the world to each face, which looks along its own -z
uniform bool u_fisheye;
uniform vec3 u_off_centre;  // from the dome's centre to the eye, in radii

in vec2 v_place;
out vec4 colour;

vec4 seen_along(vec3 direction) {
    vec3 size = abs(direction);
    int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    int face = 2 * axis + int((direction * vec3(1.0, 1.0, -1.0))[axis] < 0.0);
    vec3 local = u_turns[face] * direction;
    // Half a texel in, or the face that lies next to this one would bleed into it.
    vec2 rim = 0.5 * vec2(3.0, 2.0) / vec2(textureSize(u_faces, 0));
    vec2 place = clamp(0.5 - 0.5 * local.xy / local.z, rim, 1.0 - rim);
    return textureLod(u_faces, (place + vec2(face % 3, 1 - face / 3)) / vec2(3.0, 2.0), 0.0);
}

void main() {
    if (u_fisheye) {
        vec4 on_dome = fisheye(v_place);
        colour = seen_along(on_dome.xyz - u_off_centre) * on_dome.w;
    } else {
        vec2 angles = (v_place * 2.0 - 1.0) * vec2(PI, PI / 2.0);
        vec2 level = vec2(sin(angles.x), -cos(angles.x)) * cos(angles.y);
        colour = seen_along(vec3(level.x, sin(angles.y), level.y));
    }
}
