// Dark patches on the road: skid marks, or a car's shadow. Their edges are soft.
// A shadow's corners are each its car's pose, and SHADOW is the drop at which it has faded.

PASS vec2 within;
PASS float darkness;

#ifdef VERTEX
in vec3 position;
#ifdef SHADOW
in vec3 forward; in vec3 up; in vec3 road; in float drop; in float opacity; in vec4 footprint;
#else
in vec2 uv; in float strength;
#endif

void main() {
    vec3 offset = position - eye;
#ifdef SHADOW
    vec2 uv = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    vec2 aside = (axes_of(forward, up) * vec3(footprint.xy + footprint.zw * uv, 0.0)).xy;
    offset += vec3(aside, -drop - dot(aside, road.xy) / max(road.z, 0.3));
    float fading = clamp((SHADOW - drop) / (SHADOW - 1.0), 0.0, 1.0);
    float strength = 0.72 * fading * fading * floor(opacity);
#endif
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
