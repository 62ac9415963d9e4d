#version 330 core
// Three ranges of hills, each darker than the one behind it, with mist at their feet.
#include "scenery/dither.glsl"

uniform sampler2D u_ridges;  // the height of each, by bearing

in vec2 v_place;
in vec3 v_haze;
in vec3 v_hill;
out vec4 colour;

void main() {
    vec3 below = textureLod(u_ridges, vec2(v_place.x, 0.5), 0.0).rgb - v_place.y;
    vec3 cover = clamp(0.5 + below / (fwidth(below) + 1e-6), 0.0, 1.0);
    vec3 dark = vec3(0.56, 0.78, 0.96) - vec3(0.3, 0.55, 1.0) * below;
    float darkness = mix(mix(dark.x, dark.y, cover.y), dark.z, cover.z);
    colour = vec4(mix(v_haze, v_hill, darkness) + dither(), max(cover.x, max(cover.y, cover.z)));
}
