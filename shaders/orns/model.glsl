// A vertex of a user's model, an instance for each Orn, played from its baked frames.
#include "orns/pose.glsl"

in vec2 in_uv;

uniform highp sampler2D u_frames;  // each vertex's place, and its normal as the bytes of a number
uniform ivec3 u_counts;            // vertices, moving frames and resting frames
uniform float u_resting_seconds;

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

// On its feet, a model leans less. As it slows, its resting clip takes over.
Pose model_vertex(out vec3 point, out vec3 normal) {
    mat2x3 vertex = played(0, u_counts.y, orn_gait());
    float resting = 1.0 - smoothstep(0.0, 0.3, length(in_velocity) / in_build.x);
    if (resting > 0.0) {
        float phase = fract(u_time / u_resting_seconds + fract(in_id * 0.754878));
        vertex += (played(u_counts.y, u_counts.z, phase) - vertex) * resting;
    }
    Pose pose = orn_pose(1.3 * in_build.w);
    point = pose.centre + pose.turn * vertex[0] * pose.size;
    normal = safe_normalize(pose.turn * vertex[1] + 1e-6);
    v_uv = in_uv;
    return pose;
}
