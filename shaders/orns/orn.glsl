// One Orn's columns, and its pose between the last frame and this one.

in vec3 in_position;
in vec3 in_position_before;
in vec4 in_orientation;  // a quaternion that turns +x to the heading and +y to the body's up
in vec4 in_orientation_before;
in vec4 in_build;  // length, top speed, shape, and how far its wings are folded
in vec3 in_velocity;  // Only its length is used.
in float in_id;
in vec4 in_colour; // bytes
in float in_glow;

uniform float u_lag;  // 0 draws this frame, and 1 the one before
uniform vec2 u_reach;  // An Orn has jumped if it moved more than x times its speed, or than y.
uniform bool u_upright_plane;
uniform bool u_level_plane;
uniform vec2 u_footing;  // the lift that puts a standing Orn on its feet, in lengths plus units
uniform vec2 u_detail;  // body lengths from the eye, between which a body fades into a point

uniform sampler3D u_light_map;
uniform mat4 u_to_light_map;
uniform bool u_shaded;  // whether there is such a map

// A dog moves as a walker does, and a hawk as a bird.
int family(int shape) { return shape == DOG ? WALKER : shape == HAWK ? BIRD : shape; }

// Software drivers run every branch, so a program for one shape is compiled without the others.
#ifdef SHAPE
int orn_shape() { return family(SHAPE); }
#else
int orn_shape() { return family(int(in_build.z)); }
const int FOLDING = 1, SHADED = 1;
#endif

// An Orn that jumped is not interpolated.
float orn_lag() {
    float reach = min(max(length(in_velocity), in_build.y) * u_reach.x, u_reach.y);
    return distance(in_position, in_position_before) > reach ? 0.0 : u_lag;
}

// From 0 in flight to 1 on its feet. In a level plane, walkers and insects always stand.
float orn_standing() {
    if (orn_shape() == PERSON) return 1.0;
    if (u_level_plane && (orn_shape() == WALKER || orn_shape() == INSECT)) return 1.0;
    return FOLDING == 0 ? 0.0 : in_build.w;
}

vec3 orn_lift() {
    // A person's size is its height, which is 3.4 lengths, and its feet are half of that down.
    float feet = orn_shape() == PERSON ? 0.5 + (u_footing.x - 0.185) / 3.4 : u_footing.x;
    return vec3(0.0, orn_standing() * (feet * in_build.x + u_footing.y), 0.0);
}

vec3 orn_centre() {
    return mix(in_position, in_position_before, orn_lag()) + orn_lift();
}

vec3 orn_colour() {
    return in_colour.rgb / 255.0;
}

// A model's mean width and height. Their square roots, in twelfths, share the colour's fourth byte.
vec2 orn_model_size() {
    float high = floor(in_colour.a / 16.0);
    vec2 root = (vec2(in_colour.a - 16.0 * high, high) + 0.5) / 12.0;
    return root * root;
}

// The share of the sun, the sky and the lamp that gets past the rest of the flock.
vec3 orn_light() {
    if (SHADED == 0 || !u_shaded) return vec3(1.0);
    vec3 place = (u_to_light_map * vec4(in_position, 1.0)).xyz;
    vec2 open = textureLod(u_light_map, place, 0.0).rg;
    // A few Orns catch the beams that slip through, so that even the shade sparkles.
    float beam = max(8.0 * fract(in_id * 0.381966) - 7.0, 0.0);
    open.x = max(open.x, beam * open.y);
    // The lamp gets in wherever there is clear air a little way toward it.
    vec3 to_lamp = safe_normalize(u_to_light_map[3].xyz - place);
    float clear = textureLod(u_light_map, place + 0.06 * to_lamp, 0.0).g;
    return vec3(open.x, open.y * (0.35 + 0.65 * open.x), clear * clear);
}

// Each Orn is a little lighter or darker than the next, so that two which overlap stay apart.
float orn_shade() {
    float own = fract(0.64 + in_id * 0.5698403);
    return 0.66 + 0.84 * own * own;
}

// The body's forward and up directions.
void orn_axes(out vec3 forward, out vec3 up) {
    // A quaternion and its negative are the same rotation.
    float lag = orn_lag(), side = dot(in_orientation_before, in_orientation) < 0.0 ? -1.0 : 1.0;
    vec4 q = mix(in_orientation, in_orientation_before * side, lag);
    vec3 axis = q.xyz * (2.0 / dot(q, q));
    forward = vec3(1.0, 0.0, 0.0) + cross(axis, vec3(q.w, q.z, -q.y));
    up = vec3(0.0, 1.0, 0.0) + cross(axis, vec3(-q.z, q.w, q.x));

    // A fish leans less. In an upright plane it shows its side, and rolls over at the vertical.
    float lean = u_upright_plane ? max(5.0 * forward.y * forward.y - 4.75, 0.0) : 0.43;
    if (u_level_plane && orn_shape() != FISH) lean = 0.0;
    vec3 fish_up = safe_normalize(vec3(0.0, 1.0, 0.0) - forward * forward.y + lean * up);
    // So does a walker, and any Orn that stands in a plane. On a level one they do not lean at all.
    float upright = u_upright_plane || u_level_plane ? orn_standing() : 0.0;
    if (orn_shape() == FISH || orn_shape() == WALKER) upright = 1.0;
    up = mix(up, fish_up, upright);
    if (orn_shape() == PERSON) {  // upright, even on a slope
        forward = safe_normalize(vec3(forward.x + 1e-4, 0.0, forward.z));
        up = vec3(0.0, 1.0, 0.0);
    }
}

// From 0 at rest to 1 at top speed.
float orn_pace() {
    return min(length(in_velocity) / in_build.y, 1.0);
}

// Where the wings or the tail are in their beat, in radians. Each Orn has its own rhythm.
float orn_beat() {
    float own = fract(in_id * 0.618034);
    return 6.2831853 * fract(u_time * (2.2 + own) + fract(in_id * 0.754878));
}

// 1 for a whole body, 0 for a point. render/orns/level_of_detail.py uses the same distance.
float orn_detail() {
    return 1.0 - smoothstep(u_detail.x, u_detail.y, distance(in_position, u_eye) / in_build.x);
}
