#version 330 core
// A mesh obstacle, lit, with the shadows of the scenery and the Orns.
#include "common/scene.glsl"
#include "common/light.glsl"
#include "common/subject.glsl"
#include "scenery/sun_map.glsl"

uniform sampler2D u_texture;
uniform highp sampler2DShadow u_scenery_shadows;
uniform sampler2D u_orn_shadows;
uniform float u_shadow_strength;
uniform float u_solid_floor;

in vec3 v_point;
in vec3 v_normal;
in vec3 v_paint;
in vec2 v_uv;
out vec4 colour;

// How much of the sun reaches a surface.
float sunlight(vec3 normal) {
    // A little off the surface, or it would shade itself in stripes.
    float texel = 2.0 / float(textureSize(u_scenery_shadows, 0).x);
    vec3 place = 0.5 + 0.5 * from_sun(v_point + (2.5 * normal + u_sun) * texel * sun_reach());
    vec3 aside = vec3(0.6, 0.2, 0.0) * texel, across = vec3(-aside.y, aside.x, 0.0);
    float open = texture(u_scenery_shadows, place + aside) + texture(u_scenery_shadows, place - aside);
    open += texture(u_scenery_shadows, place + across) + texture(u_scenery_shadows, place - across);

    // An Orn shades only what lies beyond it, and less the further that is.
    vec2 orns = texture(u_orn_shadows, place.xy).rg;
    float beyond = (2.0 * place.z - 1.0 - orns.g / max(orns.r, 1e-3)) * sun_reach() / u_radius;
    float shade = min(orns.r, 0.9) * smoothstep(-0.04, -0.01, beyond) / (1.0 + 2.0 * abs(beyond));
    return 0.25 * open * (1.0 - shade);
}

void main() {
    vec4 texel = texture(u_texture, v_uv);
    vec3 to_eye = u_eye - v_point;
    // The side of the face that is seen, whichever way its normals were saved.
    vec3 face = cross(dFdx(v_point), dFdy(v_point));
    face = safe_normalize(face * sign(dot(face, to_eye)));
    vec3 normal = safe_normalize(v_normal * sign(dot(v_normal, face)) + 1e-6 * face);
    float sun = mix(1.0, sunlight(face), u_shadow_strength);
    // The ground writes no depths, and so cannot hide what is under it.
    if (texel.a < 0.5 || v_point.y < u_solid_floor - 1e-4 * u_radius) discard;
    if (hides_subject(v_point)) discard;

    float distance = length(to_eye);
    vec3 paint = to_linear(v_paint * texel.rgb);
    vec3 light = tone_mapped(scenery_exposure() * lit(paint, v_point, normal, to_eye / distance, vec3(sun, 0.7 + 0.3 * sun, 1.0)));
    colour = vec4(to_screen(mix(light, u_fog, fog_at(distance))), 1.0);
}
