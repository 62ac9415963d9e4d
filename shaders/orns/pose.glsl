// Where an Orn's body is and how it is turned, for the shaders that draw an instance for each Orn.
#include "common/subject.glsl"
#include "orns/orn.glsl"

in vec2 in_gait;  // the phase of its stride or its clip, and the phase gained since the last frame

// Which Orns these are: their shape, and their least and most lengths from the eye. No shader
// reads them, but an exported page picks its instances by them.
uniform int u_shape;
uniform vec2 u_range;

uniform float u_subject_id;

struct Pose {
    vec3 centre;
    mat3 turn;
    float size;
    float away;  // from the eye
    float fog;
    float light;  // the share that it keeps
};

// `steadying` pulls the body's up toward the world's.
Pose orn_pose(float steadying) {
    vec3 centre = orn_centre(), forward, up;
    orn_axes(forward, up);
    up = safe_normalize(up + steadying * (vec3(0.0, 1.0, 0.0) - forward * forward.y));
    float away = distance(centre, u_eye);
    // An Orn that flies into the eye shrinks, so that the near plane does not slice it open.
    float size = in_build.x * smoothstep(0.6, 1.6, away / in_build.x);

    // So does one that would hide the subject of a chase, and those round the subject fade.
    float other = in_id == u_subject_id ? 0.0 : u_subject.w;
    vec3 sight = safe_normalize(u_eye - u_subject.xyz), offset = (centre - u_subject.xyz) / in_build.x;
    float before = dot(offset, sight), aside = length(offset - sight * before);
    if (orn_shape() == PERSON) aside *= 2.2;
    size *= 1.0 - other * smoothstep(0.1, 0.35, before) * (1.0 - smoothstep(0.5, 0.8, aside));
    float faded = other * (1.0 - smoothstep(8.0, 24.0, length(offset)));
    float haze = faded * 0.3 / (1.0 + 3.0 * u_fog.g);  // A pale fog shows much sooner than a dark one.
    mat3 turn = mat3(cross(up, forward), up, forward);
    return Pose(centre, turn, size, away, mix(fog_at(away), 1.0, haze), 1.0 - 0.6 * faded);
}

// From 0 to 1.
float orn_gait() {
    return fract(in_gait.x - u_lag * in_gait.y);
}
