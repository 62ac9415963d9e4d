// The floor of a flat world, just under or behind its Orns.

uniform bool u_upright_plane;
uniform float u_plane_level;  // the floor's y, or in an upright plane its z

vec2 in_plane(vec3 point) {
    return u_upright_plane ? point.xy : point.xz;
}

vec3 from_plane(vec2 point, float level) {
    return u_upright_plane ? vec3(point, level) : vec3(point.x, level, point.y);
}
