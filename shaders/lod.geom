#version 330 core
// Writes the Orns that need a body into a buffer, with no gaps.

layout(points) in;
layout(points, max_vertices = 1) out;

in Pose {
    vec4 centre;
    vec4 forward;
    vec4 up;
    vec4 colour;
    float fog;
} pose[];

out vec4 posed_centre;
out vec4 posed_forward;
out vec4 posed_up;
out vec4 posed_colour;
out float posed_fog;

void main() {
    if (pose[0].colour.a > 0.0) {
        posed_centre = pose[0].centre;
        posed_forward = pose[0].forward;
        posed_up = pose[0].up;
        posed_colour = pose[0].colour;
        posed_fog = pose[0].fog;
        EmitVertex();
    }
}
