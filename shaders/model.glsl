// A vertex of a user's model, an instance for each Orn, played from its baked frames.

in vec2 in_uv;
in vec4 posed_centre;    // and length
in vec4 posed_forward;   // and how much of the moving clip shows, rather than the resting one
in vec4 posed_up;        // and the moving clip's phase
in vec4 posed_colour;    // and opacity
in vec2 posed_fog_fold;  // for a model: the light that reaches it, and the resting clip's phase

uniform highp sampler2D u_frames;  // each vertex's place, and its normal as the bytes of a number
uniform ivec3 u_counts;            // vertices, moving frames and resting frames

out vec2 v_uv;

// This vertex's place and normal, as two columns.
mat2x3 baked(int frame) {
    int index = frame * u_counts.x + gl_VertexID;
    vec4 texel = texelFetch(u_frames, ivec2(index % ROW, index / ROW), 0);
    ivec3 bytes = (ivec3(int(texel.w)) >> ivec3(0, 8, 16)) & 255;
    return mat2x3(texel.xyz, vec3(bytes - 127));
}

mat2x3 played(int first, int count, float phase) {
    float at = phase * float(count);
    int frame = min(int(at), count - 1);
    mat2x3 before = baked(first + frame), after = baked(first + (frame + 1 < count ? frame + 1 : 0));
    return before + (after - before) * (at - float(frame));
}

void model_vertex(out vec3 point, out vec3 normal) {
    mat2x3 pose = played(0, u_counts.y, posed_up.w);
    if (posed_forward.w < 1.0) {
        pose += (played(u_counts.y, u_counts.z, posed_fog_fold.y) - pose) * (1.0 - posed_forward.w);
    }
    mat3 turn = mat3(cross(posed_up.xyz, posed_forward.xyz), posed_up.xyz, posed_forward.xyz);
    point = posed_centre.xyz + turn * pose[0] * posed_centre.w;
    normal = normalize(turn * pose[1] + 1e-6);
    v_uv = in_uv;
}
