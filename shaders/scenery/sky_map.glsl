// The sky is painted once, on a disc with the zenith in the middle and most room near the horizon.

const float DISC = 0.498;  // its radius

vec2 on_sky_map(vec3 direction) {
    return 0.5 + DISC * direction.xz / (length(direction) + 2.0 * abs(direction.y));
}

vec3 from_sky_map(vec2 place) {
    vec2 outwards = (place - 0.5) / DISC;
    float squared = dot(outwards, outwards);
    float height = max((sqrt(1.0 + 3.0 * squared) - 2.0 * squared) / (1.0 + 4.0 * squared), 0.0);
    return vec3(safe_normalize(outwards) * sqrt(max(1.0 - height * height, 0.0)), height).xzy;
}
