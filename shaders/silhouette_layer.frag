#version 330 core
// Lays the far birds over the picture, whose blending is in sRGB, as if it were in linear light.
// That is exact for black birds, and for others over a sky as bright as u_sky.

uniform sampler2D u_layer;  // the birds' light, and the share of the sky's that gets by
uniform float u_sky;        // in linear light
uniform float u_contrast;

out vec4 colour;

void main() {
    vec4 layer = texelFetch(u_layer, ivec2(gl_FragCoord.xy), 0);
    colour = vec4(0.0);
    if (layer.a < 1.0) {
        float clear = pow(layer.a + 1e-9, u_contrast);
        vec3 own = layer.rgb * (1.0 - clear) / (1.0 - layer.a);
        vec4 shown = pow(max(vec4(own / u_sky, 0.0) + clear, 1e-9), vec4(1.0 / 2.2));
        colour = vec4((shown.rgb - shown.a) * pow(u_sky, 1.0 / 2.2), 1.0 - shown.a);
    }
}
