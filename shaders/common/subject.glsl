// The Orn that the camera chases, which nothing may hide.

uniform vec4 u_subject;  // where it is, and how much it stands out: 0 if there is none

// Whether a point of the scenery is in the round window that is cut to show it.
// What is lower than the Orn stays, so that it keeps its floor.
bool hides_subject(vec3 point) {
    vec3 sight = u_subject.xyz - u_eye, offset = point - u_eye;
    float along = dot(offset, sight) / max(dot(sight, sight), 1e-20);
    bool in_line = distance(offset, sight * along) < 0.2 * u_subject.w * along * length(sight);
    return in_line && along < 0.92 && point.y > u_subject.y;
}
