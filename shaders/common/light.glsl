// The light on every surface. It depends on where the eye is, and never on where it looks.

// In linear light.
uniform vec3 u_key;   // the sun's
uniform vec3 u_fill;  // the sky's
uniform vec3 u_rim;   // from the glow on the horizon
uniform vec4 u_lamp;  // the sphere's at the origin, and one over the distance that it reaches

// Scenery takes less light. Its broad faces would glare in what makes a small body stand out.
float scenery_exposure() { return 0.62 / max(0.7 * u_key.r, 1.0); }

// The sky's glow, along the outline on the side toward it.
vec3 rim(vec3 normal, float facing) {
    return u_rim * ((1.0 - facing) * (1.0 - facing) * max(0.8 * dot(normal, SUNSET) + 0.4, 0.0));
}

// `open` is the share of the sun, the sky and the lamp that gets to the point.
// Some light comes from the eye, so that no side that can be seen is black.
vec3 lit(vec3 paint, vec3 point, vec3 normal, vec3 to_eye, vec3 open) {
    float facing = max(dot(normal, to_eye), 0.0);
    float sun = max(0.72 * dot(normal, u_sun) + 0.28, 0.0);
    float gloss = max(dot(reflect(-u_sun, normal), to_eye), 0.0);
    gloss *= gloss;
    gloss *= gloss;
    vec3 key = u_key * (sun + 0.3 * gloss * gloss);
    vec3 fill = u_fill * (0.4 + 0.25 * normal.y + 0.7 * facing);
    vec3 light = paint * (key * open.x + (fill + rim(normal, facing)) * open.y);
    // What the flock blocks comes back in the flock's own colour, so that its shade is never grey.
    light += u_fill * paint * paint * (0.1 * (1.0 - open.y));

    // The lamp displaces other light. Added to it, orange on blue would only make grey.
    vec3 from_lamp = point * u_lamp.w;
    float falloff = 1.0 / (1.0 + dot(from_lamp, from_lamp));
    float lamp = max(0.5 - 0.6 * dot(normal, safe_normalize(from_lamp)), 0.0) * falloff * falloff * falloff;
    vec3 glare = u_lamp.rgb * (lamp * open.z);
    return (light + glare * (paint + 0.35) * 1.6) / (1.0 + 0.5 * glare.r);
}

// Bright light is eased toward full, and keeps its hue. Only the brightest pales.
vec3 tone_mapped(vec3 light) {
    const float KNEE = 0.62;
    float peak = max(max(light.r, light.g), max(light.b, KNEE));
    float shown = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(shown), light * (shown / peak), 1.0 / (1.0 + 0.15 * max(peak - 2.5, 0.0)));
}

// What a thing that shines looks like: hottest where it faces the eye.
vec3 shining(vec3 paint, float facing) {
    float middle = facing * facing;
    return paint * (0.7 + 1.2 * middle) + 0.1 * middle * middle;
}
