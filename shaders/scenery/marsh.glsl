// The light of the marsh. Its colours are not lit, and so are mixed in sRGB.

uniform sampler2D u_sky;  // by the angle from the sun, and the root of the height

const vec2 SUN_BEARING = vec2(0.208, -0.978);  // in x and z
const vec3 SHADOW = vec3(0.065, 0.058, 0.06);  // what anything near looks like against the sky

// From 0 toward the sun to 1 away from it.
float from_sun(vec2 bearing) {
    return acos(clamp(dot(safe_normalize(bearing + 1e-9), SUN_BEARING), -1.0, 1.0)) / 3.14159265;
}

vec3 clear_sky(vec2 bearing, float height) {
    vec2 pixels = vec2(textureSize(u_sky, 0));
    // A GPU's sin(0) may be a little below 0.
    vec2 place = vec2(from_sun(bearing), sqrt(max(height, 0.0)));
    return textureLod(u_sky, (place * (pixels - 1.0) + 0.5) / pixels, 0.0).rgb;
}

vec3 haze(vec2 bearing) {
    return mix(clear_sky(bearing, 0.0), vec3(0.47, 0.46, 0.58), 0.5);
}

// The colour of a dark thing at a point, seen through the haze.
vec3 silhouette(vec3 point) {
    return mix(haze(point.xz - u_eye.xz), SHADOW, exp(-distance(point, u_eye) / 3400.0));
}

// A place in clip space that no near or far plane cuts off.
vec4 at_any_depth(vec4 clip) {
    return vec4(clip.xy, 0.0, clip.w);
}
