// Dark patches on the road: shadows and skid marks. Their edges are soft.

PASS vec2 within;
PASS float darkness;

#ifdef VERTEX
in vec3 position; in vec2 uv; in float strength;

void main() {
    vec3 offset = position - eye;
    // Brought towards the eye along its own ray, it covers the same pixels but wins over the road.
    float nearer = max(1.0 - 0.3 / length(offset) - 0.03, 0.5);
    gl_Position = projection * vec4(offset * nearer, 1.0);
    within = uv;
    darkness = strength * (1.0 - fog_at(offset));
}
#else
void main() {
    vec2 edge = max(abs(within) - 0.55, 0.0) / 0.45;
    result = vec4(0.0, 0.0, 0.0, darkness * (1.0 - smoothstep(0.15, 1.0, length(edge))));
}
#endif
