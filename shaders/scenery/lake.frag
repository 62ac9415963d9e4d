#version 330 core
// Water that mirrors the sky and the hills, with the lamp's glitter and the shadows on it.
#include "common/normalize.glsl"
#include "scenery/sky_map.glsl"
#include "scenery/dither.glsl"

uniform sampler2D u_sky;
uniform sampler2D u_noise;
uniform sampler2D u_shadows;

in vec3 v_direction;
in vec4 v_place;
in vec3 v_hill;
flat in vec4 v_water;
flat in vec4 v_lamp;
out vec4 colour;

void main() {
    vec4 place = v_place * (1.0 / max(-v_direction.y, 1e-4));
    float ripple = texture(u_noise, place.xy).g - 0.5;
    vec3 direction = safe_normalize(v_direction);
    float fall = -direction.y, grazing = (1.0 - fall) * (1.0 - fall);

    // A ripple tilts the mirror, which is brightest at a grazing angle.
    vec3 mirrored = vec3(direction.x, fall * (1.0 + 0.9 * ripple), direction.z);
    vec4 sky = textureLod(u_sky, on_sky_map(mirrored), 0.0);
    vec3 water = mix(v_water.rgb, mix(sky.rgb, v_hill, sky.a), 0.1 + 0.72 * grazing) * (1.0 - 0.25 * ripple);

    // Ripples draw the lamp's image out into a path.
    vec3 miss = direction - v_lamp.xyz;
    float aside = direction.x * v_lamp.z - direction.z * v_lamp.x + 0.05 * ripple;
    float path = max(1.0 - 1.6 * dot(miss, miss), 0.0) * min(6.0 * fall, 1.0) / (1.0 + 700.0 * aside * aside);
    water += vec3(1.0, 0.46, 0.1) * (v_lamp.w * path * path * max(0.35 + 2.6 * ripple, 0.1));

    vec2 outwards = 2.0 * place.zw - 1.0;
    float mapped = clamp(8.0 - 8.0 * dot(outwards, outwards), 0.0, 1.0);
    float shadow = v_water.a * mapped * textureLod(u_shadows, place.zw + 0.02 * ripple, 0.0).r;
    colour = vec4(water * (1.0 - shadow) + dither(), 1.0);
}
