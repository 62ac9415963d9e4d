#version 330 core
// A stroke with round ends, as a rectangle around it. Places and radii are in pixels.

uniform vec4 u_viewport;
in vec2 in_start;
in vec2 in_end;
in float in_radius;
in vec4 in_paint;
out vec2 place;  // along the stroke from its start, and across it
flat out float len;
flat out float radius;
flat out vec2 along;
flat out vec4 paint;

void main() {
    len = distance(in_start, in_end);
    along = len > 1e-3 ? (in_end - in_start) / len : vec2(1.0, 0.0);
    radius = in_radius;
    paint = in_paint;
    float reach = radius + 1.0;
    place = vec2(gl_VertexID < 2 ? -reach : len + reach, gl_VertexID % 2 == 0 ? reach : -reach);
    vec2 pixel = in_start + place.x * along + place.y * vec2(-along.y, along.x);
    gl_Position = vec4(2.0 * (pixel - u_viewport.xy) / u_viewport.zw - 1.0, 0.0, 1.0);
}
