// The endless globe around the eye. Its colours are not lit, and so are mixed in sRGB.
//
// All that varies slowly is worked out at the vertices, or painted once: in software, each uniform
// that a fragment shader reads costs as much as a millisecond a frame.

uniform vec3 u_zenith;
uniform vec3 u_horizon;
uniform vec3 u_glow;
uniform vec3 u_afterglow;  // in linear light
uniform vec3 u_ground;
uniform float u_hills;     // their height, in radians

const float MURK = 0.16;  // the height by which the haze has half cleared
const float MIST = 0.35;  // how much of the ground's colour shows at the hills' feet

vec4 at_infinity(vec3 direction) {
    vec4 clip = u_matrix * vec4(direction, 0.0);
    return vec4(clip.xy, 0.0, clip.w);
}

// From 1 toward the sunset to 0 away from it.
float sunward(vec3 direction) {
    return 0.5 + 0.5 * dot(direction, SUNSET);
}

// A colour with some more light, which never clips.
vec3 with_light(vec3 colour, vec3 light) {
    return sqrt(1.0 - (1.0 - min(colour * colour, 1.0)) * exp(-light));
}

vec3 clear_sky(vec3 direction) {
    float height = max(direction.y, 0.0), towards = sunward(direction);
    float wide = pow(max(towards, 1e-6), 5.0), narrow = pow(max(towards, 1e-6), 18.0);
    vec3 sky = mix(u_horizon + u_glow * narrow, u_zenith, (1.0 + MURK) * height / (height + MURK));
    // An afterglow's green reaches higher than its red, so that it turns from gold to teal.
    vec3 depth = vec3(0.04, 0.046, 0.1) * (0.5 + 0.45 * wide + 0.35 * narrow);
    vec3 afterglow = u_afterglow * (0.07 + 0.33 * wide + 0.6 * narrow) * exp(-height / depth);
    return with_light(sky * exp(-vec3(0.0, 0.25, 0.4) * afterglow.r), afterglow);
}

// What the hills and the ground fade into.
vec3 haze(vec3 direction) {
    vec3 level = vec3(direction.x, 0.0, direction.z);
    vec3 mist = u_horizon + u_glow * pow(max(sunward(level), 1e-6), 18.0);
    return mix(mist, clear_sky(level), 0.36);
}

// The nearest hills. A bright haze veils them more than a dim one.
vec3 hill(vec3 direction) {
    return mix(u_ground, haze(direction) * vec3(0.7, 0.8, 0.95), 0.5 * u_horizon.g * u_horizon.g);
}
