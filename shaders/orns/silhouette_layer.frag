#version 330 core
// Composites the layer of far birds over the picture.

uniform sampler2D u_layer;  // their colour, premultiplied, and the share of the picture that shows

out vec4 colour;

void main() {
    vec4 layer = texelFetch(u_layer, ivec2(gl_FragCoord.xy), 0);
    colour = vec4(layer.rgb, 1.0 - layer.a);
}
