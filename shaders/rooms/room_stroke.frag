#version 330 core
// Thin strokes are smooth lines. Thick ones are shaded, so that they look like rounded limbs.

in vec2 place;
flat in float len;
flat in float radius;
flat in vec2 along;
flat in vec4 paint;
out vec4 colour;

void main() {
    vec2 off = vec2(place.x - clamp(place.x, 0.0, len), place.y);
    vec2 slope = (off.x * along + off.y * vec2(-along.y, along.x)) / max(radius, 1.0);
    vec3 normal = vec3(slope, sqrt(max(1.0 - dot(slope, slope), 0.0)));
    float light = 0.45 + 0.6 * max(dot(normal, vec3(-0.35, 0.55, 0.76)), 0.0);
    float cover = clamp(radius + 0.5 - length(off), 0.0, 1.0);
    colour = vec4(paint.rgb * mix(1.0, light, smoothstep(1.5, 3.0, radius)), paint.a * cover);
}
