#version 330 core
// The test pattern's grids, on an even grey that shows up any fault in a blend.

#include "post/fisheye.glsl"
#include "common/normalize.glsl"

const vec3 GREY = vec3(0.5), WHITE = vec3(1.0);
const vec3 BLUE = vec3(0.1, 0.25, 0.75), ORANGE = vec3(1.0, 0.6, 0.1);

uniform bool u_is_dome;
uniform vec3 u_corners[3];  // a flat wall's lower left, lower right and upper left
uniform vec3 u_head;
uniform float u_spacing;    // metres
in vec2 v_place;
out vec4 colour;

// How much of the pixel is on a line, at each multiple of `every` in a value with this slope.
float line(float value, float every, float slope, float width) {
    float off = abs(fract(value / every + 0.5) - 0.5) * every;
    return clamp(0.5 * width + 0.5 - off / max(slope, 1e-9), 0.0, 1.0);
}

float slope_of(float value) {
    return length(vec2(dFdx(value), dFdy(value)));
}

// Lines of bearing and of elevation. Most bearings stop short of the poles, where they crowd.
float graticule(vec3 way, float every, float width) {
    // atan(0, 0) is undefined, and the middle pixel of a dome looks straight up.
    float up = degrees(atan(way.y, length(way.xz) + 1e-12));
    float turn = degrees(atan(way.x, 1e-12 - way.z));
    // The two angles wrap round at different bearings, so one of them is always smooth.
    float slope = min(slope_of(turn), slope_of(mod(turn, 360.0)));
    float bearing = line(turn, abs(up) < 80.0 ? every : 90.0, slope, width);
    float elevation = line(up, every, slope_of(up), width);
    return max(bearing, abs(up) < 89.0 ? elevation : 0.0);
}

void main() {
    if (u_is_dome) {
        vec4 way = fisheye(v_place);
        vec3 paint = mix(GREY, WHITE, graticule(way.xyz, 10.0, 1.0));
        paint = mix(paint, BLUE, graticule(way.xyz, 30.0, 2.0));
        colour = vec4(mix(paint, ORANGE, graticule(way.xyz, 90.0, 3.0)), 1.0) * way.w;
        return;
    }
    vec3 across = u_corners[1] - u_corners[0], upward = u_corners[2] - u_corners[0];
    vec3 point = u_corners[0] + v_place.x * across + v_place.y * upward;
    vec3 facing = abs(safe_normalize(cross(across, upward))), paint = GREY;
    for (int axis = 0; axis < 3; axis++) {
        float on = line(point[axis], u_spacing, slope_of(point[axis]), 1.5);
        // A wall may lie all along one of the grid's planes.
        paint = mix(paint, WHITE, facing[axis] < 0.98 ? on : 0.0);
    }
    paint = mix(paint, BLUE, graticule(point - u_head, 30.0, 1.5));
    colour = vec4(mix(paint, ORANGE, graticule(point - u_head, 90.0, 2.0)), 1.0);
}
