#version 330 core
// A place in a world of three dimensions.
#include "common/scene.glsl"
#include "scenery/batch.glsl"

in vec3 in_normal;

uniform float u_solid_floor;  // the y under which nothing shows

out vec3 v_place;  // from -1 to 1 along its own axes
out vec3 v_normal;
out vec3 v_to_eye;
out float v_height;
flat out vec4 v_extent;  // half its size, and the radians in a pixel
flat out vec3 v_colour;

void main() {
    vec3 point = placed_vertex();
    v_place = in_vertex;
    v_normal = turned(in_normal);
    v_to_eye = u_eye - point;
    v_height = point.y - u_solid_floor + 1e-3 * in_half_size.y;
    v_extent = vec4(in_half_size, 1.0 / u_pixels_per_radian);
    v_colour = in_colour.rgb;
    // A little nearer, so that it shows whole on an obstacle of its own size.
    gl_Position = to_clip(point + 0.002 * v_to_eye);
}
