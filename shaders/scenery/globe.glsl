// The endless globe around the eye. Its colours are not lit, and so are mixed in sRGB.
//
// All that varies slowly is worked out at the vertices: in software, each uniform that a fragment
// shader reads costs as much as a millisecond a frame.

in vec3 in_vertex;  // a direction

uniform vec3 u_horizon;
uniform vec3 u_glow;
uniform vec3 u_ground;
uniform float u_hills;  // their height, in radians

const float MIST = 0.35;  // how much of the ground's colour shows at the hills' feet

vec4 at_infinity(vec3 direction) {
    vec4 clip = u_matrix * vec4(direction, 0.0);
    return vec4(clip.xy, 0.0, clip.w);
}

// What the sky and the ground both fade into.
vec3 haze(vec3 direction) {
    float towards = dot(direction, vec3(0.34, 0.0, -0.94));
    return u_horizon + u_glow * pow(max(towards, 1e-6), 9.0);
}
