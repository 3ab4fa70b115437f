// A car's headlights in the haze, as four quads. Even ones are beams, and odd ones glares.

PASS vec2 within;
flat PASS vec2 kind;  // 1 for a glare, and the strength

#ifdef VERTEX
in vec3 position; in vec3 forward; in vec3 up; in vec3 lamp;  // the left one, on its car

void main() {
    within = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    mat3 axes = axes_of(forward, up);
    vec3 direction = axes * vec3(1.0, 0.0, -0.01);
    vec3 side = vec3(1.0, (gl_VertexID & 8) == 0 ? 1.0 : -1.0, 1.0);
    vec3 offset = position - eye + axes * (lamp * side), sight = normalize(offset);
    float clear = 1.0 - fog_at(offset);
    if ((gl_VertexID & 4) == 0) {
        float out_by = within.y * 0.5 + 0.5;
        vec3 across = normalize(cross(direction, sight) + 1e-4);
        offset += direction * 24.0 * out_by + across * within.x * (0.2 + 2.6 * out_by);
        kind = vec2(0.0, 0.3 * clear);
    } else {
        float facing = smoothstep(0.1, 0.9, -dot(direction, sight));
        offset += (eye_left * within.x + eye_up * within.y - sight) * 0.8 * facing;
        kind = vec2(1.0, 1.3 * clear);
    }
    gl_Position = projection * vec4(offset, 1.0);
}
#else
void main() {
    float out_by = within.y * 0.5 + 0.5;
    float beam = (1.0 - within.x * within.x) * (1.0 - out_by);
    float glow = mix(beam, max(1.0 - length(within), 0.0), kind.x);
    result = vec4(LAMP_COLOUR * glow * glow * kind.y, 0.0);
}
#endif
