#version 330 core
// Whether an Orn is in a view. cull.geom lists those that are.
#include "orn.glsl"

uniform vec4 u_sides[4];  // the planes around the view, facing in
uniform float u_reach;    // how far outside them an Orn can still show

flat out int row;  // or -1

void main() {
    vec4 centre = vec4(orn_centre(), 1.0);
    float inside = min(
        min(dot(u_sides[0], centre), dot(u_sides[1], centre)),
        min(dot(u_sides[2], centre), dot(u_sides[3], centre)));
    row = inside > -u_reach ? gl_VertexID : -1;
}
