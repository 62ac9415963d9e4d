#version 330 core
// A strip round the horizon, on which hills.frag paints three ranges.
#include "common/scene.glsl"
#include "scenery/globe.glsl"

out vec2 v_place;  // the bearing in turns, and the height in hills' heights
out vec3 v_haze;
out vec3 v_hill;

void main() {
    float bearing = float(gl_VertexID / 2) / float(SIDES), top = float(gl_VertexID & 1);
    float angle = 6.2831853 * fract(bearing);
    vec3 direction = vec3(sin(angle), top * u_hills, cos(angle));
    v_place = vec2(bearing, top);
    v_haze = haze(direction);
    v_hill = hill(direction);
    gl_Position = at_infinity(direction);
}
