#version 330 core
// The level-of-detail pass, which poses each Orn once for a view. lod.geom keeps those that need a body.
#include "scene.glsl"
#include "orn.glsl"

uniform int u_shape;
uniform bool u_striding;
uniform sampler2D u_strides;  // each Orn's phase at time 0, and its strides a second
uniform vec2 u_range;  // body lengths from the eye, between which one level of detail is drawn
#ifdef MODELS
uniform float u_resting_seconds;
uniform float u_shadow_reach;  // in body lengths from the eye, or 0 when posing the bodies themselves
#endif

out Pose {
    vec4 centre;   // and length
    vec4 forward;  // and pace
    vec4 up;       // and beat
    vec4 colour;   // in linear light, and opacity
    vec2 fog_fold;
} pose;

void main() {
    vec3 centre = orn_centre(), forward, up;
    orn_axes(forward, up);
    float distance = length(centre - u_eye), lengths = distance / in_build.x;
    float opacity = int(in_build.z) == u_shape ? orn_detail(distance) : 0.0;
    if (lengths < u_range.x || lengths >= u_range.y) opacity = 0.0;
    // One that flies into the eye shrinks away, rather than being sliced open.
    pose.centre = vec4(centre, in_build.x * smoothstep(0.6, 1.6, lengths));
    pose.forward = vec4(forward, orn_pace());
    pose.up = vec4(normalize(up), orn_beat());
    pose.colour = vec4(to_linear(orn_colour()) * orn_light(), opacity);
    pose.fog_fold = vec2(fog_at(distance), orn_standing());
    if (u_striding && (in_build.z == WALKER || in_build.z == INSECT && orn_standing() > 0.5)) {
        vec2 stride = texelFetch(u_strides, ivec2(gl_VertexID % 1024, gl_VertexID / 1024), 0).xy;
        pose.up.w = 6.2831853 * fract(stride.x + u_time * stride.y);
    }
#ifdef MODELS
    // A model's pose is as model.glsl reads it. On its feet, it leans less.
    float own = fract(in_id * 0.754878);
    if (u_shadow_reach > 0.0) {
        // Far off, and high up, only the soft shadow stays.
        float height = (centre.y - u_floor) / in_build.x;
        opacity *= step(0.0, height) * (1.0 - smoothstep(1.0, 4.0, height));
        opacity *= (1.0 - smoothstep(0.6, 1.0, lengths / u_shadow_reach)) * (1.0 - fog_at(distance));
    }
    up += 1.3 * in_build.w * (vec3(0.0, 1.0, 0.0) - forward * forward.y);
    pose.forward.w = smoothstep(0.0, 0.3, in_speed / in_build.x);
    pose.up = vec4(normalize(up), fract(in_model.x - u_lag * in_model.y));
    pose.colour = vec4(to_linear(orn_colour()), opacity);
    pose.fog_fold = vec2(orn_light(), fract(u_time / u_resting_seconds + own));
#endif
}
