#version 330 core
// The ground, with its grid and its shadows.
#include "scenery/dither.glsl"

uniform sampler2D u_shadows;

in vec3 v_colour;
in vec4 v_place;
in float v_fall;
in vec3 v_marks;
flat in vec4 v_lamp;
out vec4 colour;

void main() {
    vec4 place = v_place * (1.0 / max(v_fall, 1e-4));

    // Lines a pixel wide, which fade before they are close enough to shimmer.
    vec2 per_pixel = fwidth(place.xy) + 1e-5;
    vec2 away = abs(fract(place.xy) - 0.5) / per_pixel;
    float fade = max(1.0 - 5.0 * max(per_pixel.x, per_pixel.y), 0.0);
    float grid = max(1.0 - min(away.x, away.y), 0.0) * fade;

    // Shadows are looked up only within the pool of light under the flock.
    vec2 outwards = 2.0 * place.zw - 1.0;
    float pool = max(1.0 - dot(outwards, outwards), 0.0), shadow = 0.0;
    if (pool > 0.0) shadow = textureLod(u_shadows, place.zw, 0.0).r * min(8.0 * pool, 1.0);
    float light = 1.0 + v_marks.x * grid + v_marks.z * pool * pool;
    vec3 warmth = v_lamp.rgb / (1.0 + v_lamp.a * dot(place.xy, place.xy));
    colour = vec4((v_colour * light + warmth) * (1.0 - v_marks.y * shadow) + dither(), 1.0);
}
