#version 330 core
// An Orn's body, an instance each: the beak grows with speed, wings beat, tails sway and legs walk.
#include "common/scene.glsl"
#include "orns/pose.glsl"
#include "orns/body_light.glsl"

in vec3 in_vertex;
in vec3 in_normal;
in vec3 in_finish;      // shade, beak, and reach along a part that moves
in vec3 in_standing_vertex;  // of a bird whose wings are folded
in vec3 in_standing_normal;

out vec4 v_colour;
#if NEAR  // body.frag lights it
uniform float u_smallest_near;  // in pixels
out vec3 v_point;
out vec3 v_normal;
out vec4 v_finish;
flat out vec4 v_exposure;
#endif

// A leg swings back along the ground, and lifts to come forward. Each is out of step with the next
// and with the one opposite, which makes a trot of four legs and an insect's gait of six.
vec3 stepped(vec3 vertex, float beat, float pace) {
    bool four_legs = orn_shape() == WALKER;
    bool other = four_legs ? vertex.z > 0.0 : abs(vertex.z - 0.05) < 0.07;
    float phase = beat + (other == (vertex.x > 0.0) ? 0.0 : 3.14159);
    float stride = min(16.0 * pace, 1.0) * (four_legs ? 0.17 : 0.11);
    vertex.yz += max(in_finish.z, 0.0) * stride * vec2(0.45 * max(cos(phase), 0.0), sin(phase));
    if (four_legs) vertex.y += 0.1 * stride * cos(2.0 * beat) * (1.0 - in_finish.z);
    return vertex;
}

// A person's knee bends as the foot comes forward, each arm swings with the opposite leg, and the
// hips drop between steps. export/bodies.py does the same.
vec3 strode(vec3 vertex, float beat, float pace) {
    bool arm = abs(vertex.x) > 0.092;
    float phase = beat + (arm == (vertex.x > 0.0) ? 0.0 : 3.14159), reach = in_finish.z;
    float lift = arm ? 0.0 : max(cos(phase), 0.0), apart = sin(beat) * sin(beat);
    float rise = 0.3 * reach * lift - 0.13 * (1.0 - reach) * apart;
    float swing = reach * (sin(phase) + 1.6 * (1.0 - reach) * lift);
    return vertex + 0.2 * min(8.0 * pace, 1.0) * vec3(0.0, rise, swing);
}

void main() {
    float pace = orn_pace(), effort = min(0.2 + 1.2 * pace, 1.0);
    bool bird = orn_shape() == BIRD, walker = orn_shape() == WALKER;
    bool striding = walker || SHAPE == PERSON || SHAPE == INSECT && orn_standing() > 0.5;
    float beat = striding ? 6.2831853 * orn_gait() : orn_beat();
    vec3 vertex = in_vertex, normal = in_normal;
    if (SHAPE == ARROW || bird) vertex.z += in_finish.z * BEAK_GROWTH * pace;

    // A hawk soars, and beats its wings only as it nears its top speed.
    if (SHAPE == HAWK) effort = 0.06 + 0.45 * smoothstep(0.7, 0.95, pace);
    // A wave runs out along a bird's wings, and back along a fish's body.
    if (bird) {
        float along = max(abs(vertex.x) - 0.06, 0.0), wave = sin(beat - 1.3 * along) * effort;
        vertex.y += along * (0.1 + 0.65 * wave);
        vertex.x *= 1.0 - 0.3 * along * wave * wave;
        normal.x -= sign(vertex.x) * normal.y * 0.65 * wave * step(0.06, along);
        normal = safe_normalize(normal);
    }
#if FOLDING
    // A bird stands up, and bobs its head as it walks. An arrow's wings close and a fish rests.
    float fold = orn_standing(), walking = min(12.0 * pace, 1.0);
    if (bird) {
        vec3 standing = in_standing_vertex;
        standing.z += 0.04 * walking * sin(beat) * smoothstep(0.1, 0.25, standing.z);
        vertex = mix(vertex, standing, fold);
        normal = safe_normalize(mix(normal, in_standing_normal, fold) + 1e-6);
    }
    if (SHAPE == ARROW) vertex.x -= 0.9 * fold * (vertex.x - clamp(vertex.x, -0.16, 0.16));
    effort *= 1.0 - fold * (1.0 - walking);
#endif
    if (SHAPE == FISH) {
        float along = 0.4 - vertex.z, wave = sin(beat - 3.0 * along) * effort;
        vertex.x += (0.02 + 0.15 * along * along) * wave;
        normal = safe_normalize(normal + vec3(0.0, 0.0, normal.x * 0.5 * along * wave));
    }
    if (walker) vertex = stepped(vertex, beat, pace);
    if (SHAPE == PERSON) vertex = strode(vertex, beat, pace);
    if (SHAPE == INSECT) {
        // In the air its legs draw in and its wings whirr. On the ground they shrink into its back.
        float standing = orn_standing(), wing = max(-in_finish.z, 0.0);
        vertex = stepped(vertex, beat, pace * standing);
        vertex.xy *= 1.0 - 0.5 * max(in_finish.z, 0.0) * (1.0 - standing);
        vertex.y += wing * abs(vertex.x) * (0.35 + 0.45 * sin(7.0 * beat));
        vertex = mix(vertex, vec3(0.0, 0.05, 0.1), wing * standing);
    }

    Pose pose = orn_pose(0.0);
    vec3 point = pose.centre + pose.turn * vertex * pose.size;
    gl_Position = to_clip(point);

    vec2 finish = in_finish.xy;
    if (SHAPE == INSECT && in_finish.z == 0.0) finish.x = max(finish.x, 0.6 * orn_standing());  // no stripes
    vec3 paint = to_linear(orn_colour());
    if (SHAPE == PERSON) {  // In place of a beak it has skin, of its own tone.
        vec3 skin = mix(vec3(0.85, 0.56, 0.4), vec3(0.2, 0.09, 0.045), fract(in_id * 0.754878));
        paint = mix(paint, skin, finish.y);
        finish.y = 0.0;
    }
    vec3 colour = paint * orn_shade() * pose.light;
    vec4 exposure = vec4(orn_light(), in_glow);
    float fog = pose.fog;
#if NEAR
    float pixels = u_pixels_per_radian * pose.size / pose.away;
    v_point = point;
    v_exposure = exposure;
    v_normal = pose.turn * normal;
    v_finish = vec4(finish, fog, smoothstep(1.0, 1.5, pixels / u_smallest_near));
#else
    colour = body_colour(colour, finish, point, pose.turn * normal, exposure, fog, 0.0);
#endif
    v_colour = vec4(colour, orn_detail());
}
