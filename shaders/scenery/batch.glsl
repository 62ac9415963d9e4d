// One copy of a mesh that runs from -1 to 1.

in vec3 in_vertex;
in vec3 in_centre;
in vec3 in_half_size;
in vec4 in_colour;    // and glow
in vec4 in_rotation;  // a quaternion

vec3 turned(vec3 vector) {
    return vector + 2.0 * cross(in_rotation.xyz, cross(in_rotation.xyz, vector) + in_rotation.w * vector);
}

vec3 placed_vertex() {
    return in_centre + turned(in_vertex * in_half_size);
}
