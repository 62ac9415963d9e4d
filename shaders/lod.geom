#version 330 core
// Writes the Orns that need a body into a buffer, with no gaps.

layout(points) in;
layout(points, max_vertices = 1) out;

in Pose {
    vec4 centre;
    vec4 forward;
    vec4 up;
    vec4 colour;
    vec2 fog_fold;
} pose[];

out vec4 posed_centre;
out vec4 posed_forward;
out vec4 posed_up;
out vec4 posed_colour;
out vec2 posed_fog_fold;

void main() {
    if (pose[0].colour.a > 0.0) {
        posed_centre = pose[0].centre;
        posed_forward = pose[0].forward;
        posed_up = pose[0].up;
        posed_colour = pose[0].colour;
        posed_fog_fold = pose[0].fog_fold;
        EmitVertex();
    }
}
