// What every part of the picture shares: the view, the light, the fog and the ground.
// Colours arrive in sRGB, are lit and fogged in linear light, and leave in sRGB.
#include "common/normalize.glsl"

uniform mat4 u_matrix;        // from the world to clip space
uniform vec3 u_eye;
uniform float u_eye_offset;   // omnidirectional stereo sees each point from so far to the right
uniform float u_pixels_per_radian;
uniform float u_time;
uniform vec3 u_sun;           // unit vector towards it
uniform bool u_under_water;
uniform vec3 u_fog;           // in linear light
uniform float u_fog_start;    // distance from the eye
uniform float u_fog_density;
uniform float u_radius;       // of the ball that holds the action
uniform float u_floor;        // the ground's y
uniform vec3 u_shadow_map;    // its centre's x and z, and half its width

const int ARROW = 0, BIRD = 1, FISH = 2, WALKER = 3, INSECT = 4, DOT = 5, PERSON = 6, DOG = 7, HAWK = 8;
const int MODEL = 9;  // Users' models are numbered from here.
const vec3 SUNSET = vec3(0.42, 0.0, -0.9075);  // where the sky glows
const float BEAK_GROWTH = 0.3;  // in body lengths, from rest to top speed

// Gamma 2.2. Both ways run at every vertex, so they are fits, good to 1 and to 3 levels in 255.
vec3 to_linear(vec3 colour) { return colour * colour * (0.17 + 0.83 * sqrt(sqrt(abs(colour)))); }
vec3 to_screen(vec3 light) { return 1.138 * sqrt(max(light, 0.0)) - 0.138 * light; }

// The eye's shift for a line of sight. It dwindles overhead, where right has no meaning.
vec3 eye_offset(vec3 direction) {
    return u_eye_offset * vec3(-direction.z, 0.0, direction.x);
}

vec4 to_clip(vec3 point) {
    if (u_eye_offset != 0.0) point -= eye_offset(safe_normalize(point - u_eye));
    return u_matrix * vec4(point, 1.0);
}

// How much of a thing at this distance is lost in the fog.
float fog_at(float distance) {
    return 1.0 - exp(-u_fog_density * max(distance - u_fog_start, 0.0));
}

// A corner of a square that faces the eye, and so looks the same in every view from there.
vec3 facing_eye(vec3 offset, vec2 corner) {
    vec3 right = safe_normalize(cross(offset, vec3(1e-4, 1.0, 0.0)));
    return offset + right * corner.x + safe_normalize(cross(right, offset)) * corner.y;
}

// Where a point's shadow falls on the map, from -1 to 1.
vec2 on_shadow_map(vec3 point) {
    vec2 landing = point.xz - u_sun.xz * max(point.y - u_floor, 0.0) / u_sun.y;
    return (landing - u_shadow_map.xy) / u_shadow_map.z;
}
