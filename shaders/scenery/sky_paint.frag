#version 330 core
// Paints the map of the sky. Its alpha is how much the hills hide, for the lake to reflect.
#include "common/scene.glsl"
#include "scenery/globe.glsl"
#include "scenery/sky_map.glsl"
#include "scenery/dither.glsl"

uniform sampler2D u_noise;
uniform sampler2D u_ridges;  // the height of each range of hills, by bearing
uniform vec3 u_cloud;
uniform float u_overcast;

in vec2 v_place;
out vec4 colour;

float cloud_at(vec2 place) {
    float broad = textureLod(u_noise, place, 0.0).r;
    return broad + 0.3 * textureLod(u_noise, mat2(2.7, 1.1, -1.1, 2.7) * place + 0.06 * broad, 0.0).r - 0.65;
}

void main() {
    vec3 direction = from_sky_map(v_place), clear = clear_sky(direction);
    float height = direction.y, towards = sunward(direction);

    // The sun catches the edges of the clouds that face it.
    vec2 ceiling = direction.xz * vec2(0.13, 0.24) / (height + 0.11) + vec2(0.35, 0.1);
    float cloud = cloud_at(ceiling), thinning = cloud - cloud_at(ceiling + 0.018 * SUNSET.xz);
    float cover = smoothstep(0.0, 0.36, cloud + u_overcast - 0.4) * smoothstep(0.0, 0.07, height) * (1.0 - 0.5 * height);
    float sunlit = smoothstep(-0.16, 0.24, thinning - 0.2 * cloud);
    vec3 shaded = mix(clear, u_cloud + u_glow * pow(max(towards, 1e-6), 18.0), 0.75 - 0.2 * sunlit);
    vec3 ember = u_afterglow * vec3(0.75, 0.52, 2.0) * sunlit * sunlit * (0.1 + pow(max(towards, 1e-6), 7.0)) * exp(-height / 0.11);
    vec3 sky = mix(clear, with_light(shaded, ember), cover);

    float bearing = atan(direction.x, direction.z + 1e-9) / 6.2831853;
    vec3 above = height - u_hills * textureLod(u_ridges, vec2(bearing, 0.5), 0.0).rgb;
    vec3 hidden = (1.0 - smoothstep(-0.002, 0.002, above)) * vec3(0.8, 0.92, 1.0) * sign(u_hills);
    colour = vec4(sky + dither(), max(hidden.x, max(hidden.y, hidden.z)));
}
