// The view from the sun that holds all the meshes, in which their two shadow maps are drawn.
// One has the depth of the scenery. The other adds up each Orn's darkness, and that times its depth.

uniform mat4 u_sun_matrix;

// From -1 to 1 each way. What is nearer to the sun than any mesh lies on the near plane.
vec3 from_sun(vec3 point) {
    vec3 seen = (u_sun_matrix * vec4(point, 1.0)).xyz;
    return vec3(seen.xy, max(seen.z, -0.999));
}

// Half the view's width, in the world's units.
float sun_reach() {
    return 1.0 / length(u_sun_matrix[0].xyz);
}
