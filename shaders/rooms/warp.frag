#version 330 core
// Blends in linear light. Light is the signal to the power of gamma, so a share of the light
// is that root of the signal.

uniform sampler2D u_picture;
uniform sampler2D u_mask;    // Its first row is its top.
uniform vec4 u_soft_edges;   // left, bottom, right and top
uniform float u_gamma;
uniform float u_mask_gamma;  // 1 where the mask and the mesh already allow for gamma
in vec2 v_place;
in vec2 v_texel;
in float v_level;
out vec4 colour;

void main() {
    // Two opposed smoothsteps add up to 1, and so do their four products at a corner.
    vec4 inward = max(vec4(v_texel, 1.0 - v_texel), 1e-6);
    vec4 ramps = smoothstep(0.0, 1.0, inward / max(u_soft_edges, 1e-6));
    float share = ramps.x * ramps.y * ramps.z * ramps.w;
    vec3 mask = texture(u_mask, vec2(v_place.x, 1.0 - v_place.y)).rgb * v_level;
    vec3 gain = pow(max(share, 0.0), 1.0 / u_gamma) * pow(max(mask, 0.0), vec3(1.0 / u_mask_gamma));
    colour = vec4(texture(u_picture, v_texel).rgb * gain, 1.0);
}
