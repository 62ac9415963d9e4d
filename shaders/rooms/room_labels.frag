#version 330 core
// The walls' names over the laptop's view of the room. The picture's first row is its top.

uniform sampler2D u_picture;
out vec4 colour;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    colour = texelFetch(u_picture, ivec2(pixel.x, textureSize(u_picture, 0).y - 1 - pixel.y), 0);
}
