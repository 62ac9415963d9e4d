// The light on an Orn's body: at each vertex of a far one, and at each pixel of a near one.
#include "common/light.glsl"

uniform vec3 u_beak;  // in linear light

// Under water, light comes from above and is dappled. Scales mirror the water, which is bright
// overhead, and flash as they turn through the sun.
vec3 silvered(vec3 paint, float shade, vec3 point, vec3 normal, vec3 to_eye) {
    vec2 ripple = sin(point.xz * 70.0 / u_radius + 6.2831853 * fract(u_time * vec2(0.35, 0.25)));
    float dapple = max(1.0 - 2.5 * abs(ripple.x + ripple.y), 0.0) * max(normal.y, 0.0);
    vec3 light = mix(vec3(0.04, 0.13, 0.22), vec3(0.85, 1.0, 1.0), smoothstep(-1.0, 0.45, normal.y));

    vec3 mirrored = reflect(-to_eye, normal), glint = safe_normalize(u_sun * vec3(-1.0, 0.15, -1.0));
    float flash = pow(max(dot(mirrored, glint), 1e-6), 12.0);
    flash += pow(max(dot(mirrored, u_sun), 1e-6), 6.0);
    vec3 water = u_fog + vec3(0.1, 0.19, 0.23) * smoothstep(-0.1, 0.9, mirrored.y);
    float scales = smoothstep(0.2, 1.1, shade);
    light = paint * light * 0.8 + (water + 0.8 * flash) * scales + vec3(0.1, 0.2, 0.2) * dapple;
    return light * (1.0 - 0.8 * smoothstep(0.45, 0.9, -to_eye.y));  // dark against the surface
}

// The light on any surface, and what glances off a body.
vec3 in_air(vec3 paint, vec3 point, vec3 normal, vec3 to_eye, vec3 open, float nearness) {
    float facing = max(dot(normal, to_eye), 0.0);
    vec3 light = lit(paint, point, normal, to_eye, open) + rim(normal, facing) * (0.16 * (1.0 - facing) * open.y);
#if NEAR
    // A sharp highlight would only sparkle on a far body, and fur and cloth have none.
    float highlight = pow(max(dot(normal, safe_normalize(u_sun + 1.01 * to_eye)), 1e-6), 60.0);
    bool matt = SHAPE == WALKER || SHAPE == DOG || SHAPE == PERSON;
    if (!matt) light += u_key * (0.3 * paint + 0.12) * highlight * nearness * open.x;
#endif
    return light;
}

// On the screen. The finish is a shade and a share of beak. `nearness` runs from 0 to 1.
// `exposure` is what orn_light gives, and then the Orn's own glow.
vec3 body_colour(vec3 colour, vec2 finish, vec3 point, vec3 normal, vec4 exposure, float fog, float nearness) {
    bool silvery = SHAPE == FISH && u_under_water;
    float beak = silvery ? 0.0 : finish.y, glow = min(exposure.w, 1.0);
    vec3 paint = colour * min(finish.x, 1.0), to_eye = safe_normalize(u_eye - point);
    if (SHAPE >= FISH) paint = mix(paint, vec3(0.9), max(finish.x - 1.0, 0.0));
    paint = mix(paint, u_beak, beak);
    vec3 light;
    if (silvery) light = silvered(paint * (0.62 + 0.48 * exposure.x), finish.x, point, normal, to_eye);
    else light = tone_mapped(in_air(paint, point, normal, to_eye, exposure.xyz, nearness));
    if (glow > 0.0) light = mix(light, tone_mapped(shining(paint, max(dot(normal, to_eye), 0.0))), glow);
    // A beak glows and is not fogged, so that it can be seen from afar, except deep in a flock.
    light = mix(light, paint, (0.72 - 0.6 * nearness) * beak * sqrt(exposure.y));
    return to_screen(mix(light, u_fog, fog * (1.0 - 0.9 * max(beak, glow))));
}
