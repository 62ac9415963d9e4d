#version 330 core
// The outline of a far Orn: a tapered body with a beak. A large flock's time is mostly spent here.

uniform vec3 u_far_beak;  // in sRGB

flat in vec4 v_colour;
flat in vec4 v_axis;
flat in vec4 v_outline;
out vec4 colour;

void main() {
    vec2 place = gl_PointCoord - 0.5;
    float along = dot(place, v_axis.xy), across = abs(place.x * v_axis.y - place.y * v_axis.x);
    float width = v_outline.y * max(1.0 - abs(along - v_outline.z) * v_outline.w, 0.16);
    float inside = clamp(width - across + 0.5, 0.0, min(2.0 * width, 1.0));
    inside *= clamp(v_outline.x - abs(along) + 0.5, 0.0, 1.0);
#if DOTS
    // Only a dot has no taper.
    float radius = length(vec2(along, across) / v_outline.xy);
    if (v_outline.w == 0.0) inside = clamp((1.0 - radius) * v_outline.y + 0.5, 0.0, 1.0);
#endif
    float beak = clamp(along - v_axis.z, 0.0, v_axis.w);
    colour = vec4(mix(v_colour.rgb, u_far_beak, beak), v_colour.a * inside);
}
