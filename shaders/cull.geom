#version 330 core
// Writes the rows of the Orns in view into an index buffer, in order and with no gaps.

layout(points) in;
layout(points, max_vertices = 1) out;

flat in int row[];
flat out int seen;

void main() {
    if (row[0] >= 0) {
        seen = row[0];
        EmitVertex();
    }
}
