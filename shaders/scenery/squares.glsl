// Many small squares of six vertices each, which are made from nothing but their numbers.

vec2 square_corner() {
    int corner = gl_VertexID % 6;
    return vec2(corner == 1 || corner > 3, corner == 2 || corner == 3 || corner == 5) * 2.0 - 1.0;
}

vec3 random(uint n) {
    uvec3 bits = (n + 1u) * uvec3(2654435761u, 2246822519u, 3266489917u);
    bits = (bits ^ (bits >> 15u)) * 668265263u;
    return vec3((bits ^ (bits >> 13u)) >> 8u) / 16777216.0;
}
