// A model's texture, in sRGB. TEXTURED and HOLES are defined for each program.

uniform sampler2D u_texture;

in vec2 v_uv;

vec3 textured() {
#if TEXTURED
    vec4 texel = texture(u_texture, v_uv);
#if HOLES
    if (texel.a < 0.5) discard;
#endif
    return texel.rgb;
#else
    return vec3(1.0);
#endif
}
