// GLSL leaves normalize undefined for a zero vector. GPUs give NaN, which spreads through any mix.
vec2 safe_normalize(vec2 vector) { return vector * inversesqrt(max(dot(vector, vector), 1e-36)); }
vec3 safe_normalize(vec3 vector) { return vector * inversesqrt(max(dot(vector, vector), 1e-36)); }
