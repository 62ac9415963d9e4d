// Where an Orn's body is and how it is turned, for the shaders that draw an instance for each Orn.
#include "orns/orn.glsl"

in vec2 in_gait;  // the phase of its stride or its clip, and the phase gained since the last frame

// Which Orns these are: their shape, and their least and most lengths from the eye. No shader
// reads them, but an exported page picks its instances by them.
uniform int u_shape;
uniform vec2 u_range;

struct Pose {
    vec3 centre;
    mat3 turn;
    float size;
    float away;  // from the eye
};

// `steadying` pulls the body's up toward the world's.
Pose orn_pose(float steadying) {
    vec3 centre = orn_centre(), forward, up;
    orn_axes(forward, up);
    up = safe_normalize(up + steadying * (vec3(0.0, 1.0, 0.0) - forward * forward.y));
    float away = distance(centre, u_eye);
    // An Orn that flies into the eye shrinks, so that the near plane does not slice it open.
    float size = in_build.x * smoothstep(0.6, 1.6, away / in_build.x);
    return Pose(centre, mat3(cross(up, forward), up, forward), size, away);
}

// From 0 to 1.
float orn_gait() {
    return fract(in_gait.x - u_lag * in_gait.y);
}
