// One Orn's columns, and its pose between the last frame and this one.

in vec3 in_position;
in vec3 in_position_before;
in vec3 in_heading;
in vec3 in_heading_before;
in vec3 in_acceleration;
in vec3 in_build;  // length, top speed, shape
in float in_speed;
in float in_yaw;   // the bearing that the wings lie across
in float in_id;
in vec4 in_colour; // bytes

uniform float u_blend;
uniform float u_time;
uniform bool u_upright_plane;
uniform vec2 u_detail;  // body lengths from the eye, between which a body fades into a point

uniform sampler3D u_light_map;
uniform vec4 u_light_box;  // its corner, and one over its width, or 0 for no map

const float ARROW = 0.0, BIRD = 1.0, FISH = 2.0;

vec3 orn_centre() {
    return mix(in_position_before, in_position, u_blend);
}

vec3 orn_colour() {
    return in_colour.rgb / 255.0;
}

// How much light is left by the Orns overhead.
float orn_light() {
    if (u_light_box.w == 0.0) return 1.0;
    vec3 place = (in_position - u_light_box.xyz) * u_light_box.w;
    return 0.14 + 0.96 * textureLod(u_light_map, place, 0.0).r;
}

vec3 orn_forward() {
    vec3 forward = mix(in_heading_before, in_heading, u_blend);
    return dot(forward, forward) > 1e-6 ? normalize(forward) : vec3(sin(in_yaw), 0.0, cos(in_yaw));
}

// Level with the ground, or with an upright plane's face, then banked into the turn.
vec3 orn_up(vec3 forward) {
    vec3 up = cross(forward, vec3(cos(in_yaw), 0.0, -sin(in_yaw)));
    if (u_upright_plane && in_build.z != FISH) up = vec3(0.0, 0.0, 1.0) - forward * forward.z;
    up = normalize(up + vec3(1e-6, 0.0, 0.0));
    vec3 side = cross(up, forward);
    float lean = clamp(dot(in_acceleration, side) / in_build.y, -1.5, 1.5);
    return normalize(up + side * lean * (in_build.z == FISH ? 0.3 : 1.0));
}

// From 0 at rest to 1 at top speed.
float orn_pace() {
    return min(in_speed / in_build.y, 1.0);
}

// Where the wings or the tail are in their beat, in radians. Each Orn has its own rhythm.
float orn_beat() {
    float own = fract(in_id * 0.618034);
    return 6.2831853 * fract(u_time * (2.2 + own) + fract(in_id * 0.754878));
}

// 1 for a whole body, 0 for a point.
float orn_detail(float distance) {
    return 1.0 - smoothstep(u_detail.x, u_detail.y, distance / in_build.x);
}
