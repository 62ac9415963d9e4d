#version 330 core
// A field: lush and dry patches, tufts, daisies, and the shadows on it.
#include "scenery/dither.glsl"

uniform sampler2D u_shadows;
uniform sampler2D u_detail_map;  // caustics, swell, grain and dots

in vec3 v_colour;
in vec4 v_place;
in float v_fall;
in vec3 v_marks;
out vec4 colour;

void main() {
    vec4 place = v_place * (1.0 / max(v_fall, 1e-4));
    // The two scales lie askew, which hides that each repeats.
    vec4 broad = texture(u_detail_map, mat2(0.05, 0.03, -0.03, 0.05) * place.xy);
    vec4 fine = texture(u_detail_map, place.xy * 0.42);
    float near = v_marks.x, dry = broad.g + 0.35 * broad.b - 0.675;
    vec3 grass = v_colour * (1.0 + near * (dry * vec3(0.62, 0.3, 0.22) + 0.36 * (fine.b - 0.5)));
    grass = mix(grass, vec3(0.9, 0.92, 0.76), near * fine.a * smoothstep(0.03, 0.3, dry) * 0.8);

    vec2 outwards = 2.0 * place.zw - 1.0;
    float mapped = clamp(8.0 - 8.0 * dot(outwards, outwards), 0.0, 1.0);
    float shadow = v_marks.y * mapped * textureLod(u_shadows, place.zw, 0.0).r;
    colour = vec4(grass * (1.0 - shadow * vec3(1.1, 1.0, 0.75)) + dither(), 1.0);
}
