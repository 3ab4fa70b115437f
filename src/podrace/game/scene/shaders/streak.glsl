// Dust that rushes past the camera at high speed. It needs no vertices: each quad is its number.

PASS vec2 within;
PASS float strength;

#ifdef VERTEX
uniform vec4 rush;  // the way that the camera travels, and how strong the streaks are

vec3 scatter(float seed) {
    vec3 mixed = fract(seed * vec3(0.1031, 0.1030, 0.0973));
    mixed += dot(mixed, mixed.yzx + 33.33);
    return fract((mixed.xxy + mixed.yzz) * mixed.zyx);
}

void main() {
    within = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    float number = float(gl_VertexID >> 2), passes = scatter(number).x + time * 4.0;
    float passed = fract(passes);
    vec3 chance = scatter(number * 67.0 + mod(floor(passes), 64.0));
    float angle = chance.x * 6.2832;
    vec3 outward = eye_left * cos(angle) * 1.5 + eye_up * sin(angle);
    vec3 across = eye_up * cos(angle) - eye_left * sin(angle);
    float along = 26.0 - 30.0 * passed + within.x * (1.0 + 2.5 * rush.w);
    vec3 offset = rush.xyz * along + outward * (2.0 + 4.5 * chance.y);
    offset += across * within.y * max(0.035, length(offset) * pixel_angle * 0.8);
    // The middle of the picture, where the driver looks, stays clear.
    strength = rush.w * smoothstep(0.25, 0.7, passed) * (0.3 + 0.55 * chance.z);
    gl_Position = projection * vec4(offset, 1.0);
}
#else
void main() {
    vec2 soft = 1.0 - within * within;
    result = vec4(mix(fog_colour, vec3(1.0), 0.7), strength * soft.x * soft.y);
}
#endif
