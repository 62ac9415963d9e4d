// What the sky and the ground share, so that they meet without a line.
// These colours are painted, not lit, and so are mixed as they are seen, in sRGB.

uniform vec3 u_horizon;
uniform vec3 u_glow;

vec3 haze(vec3 direction) {
    float towards = max(dot(direction, vec3(0.42, 0.0, -0.907)), 0.0);
    towards *= towards;
    towards *= towards;
    return u_horizon + u_glow * towards * towards;
}

// Less than one level of noise, which hides the bands in a slow gradient.
float dither() {
    return (fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5) / 255.0;
}
