// An angular fisheye, with the zenith at its centre and the front at its bottom.

uniform vec4 u_window;  // the picture's lower left and upper right, where the rim's radius is 1
uniform float u_rim;    // radians from the zenith

// The direction at a place from 0 to 1 across the picture, and how much of its pixel is inside.
vec4 fisheye(vec2 across) {
    vec2 place = mix(u_window.xy, u_window.zw, across);
    float radius = max(length(place), 1e-6), angle = radius * u_rim;
    vec2 level = place / radius * sin(angle);
    float inside = clamp((1.0 - radius) / max(fwidth(radius), 1e-6) + 0.5, 0.0, 1.0);
    return vec4(level.x, cos(angle), level.y, inside);
}
