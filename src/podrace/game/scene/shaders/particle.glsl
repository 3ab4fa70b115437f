// Smoke and sparks. Each is written once, when it is born, and flies by the clock.

PASS vec2 within;
PASS vec4 shade;

#ifdef VERTEX
in vec3 position; in vec3 velocity; in float born; in float life;
in vec4 colour;  // with no opacity it only adds light, and is a spark

void main() {
    within = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
    float age = time - born, spent = age / max(life, 1e-3);
    vec3 offset = position - eye;
    float visible = 1.0 - spent;
    if (colour.a == 0.0) {
        offset += velocity * age / (1.0 + 0.5 * age) - vec3(0.0, 0.0, 4.0 * age * age);
        vec3 streak = (velocity - vec3(0.0, 0.0, 8.0 * age)) * 0.008;
        vec3 side = normalize(cross(streak + 1e-4, offset));
        offset += streak * within.x + side * within.y * max(0.04, length(offset) * pixel_angle);
    } else {
        offset += velocity * age / (1.0 + 0.7 * age) + vec3(0.0, 0.0, 0.9 * age);
        float radius = 0.35 + 1.3 * spent;
        // Smoke that would fill the screen is left out: it hides the road, and is slow to draw.
        visible *= visible * clamp(length(offset) / radius * 0.3 - 1.5, 0.0, 1.0);
        offset += (eye_left * within.x + eye_up * within.y) * radius;
    }
    shade = colour * visible * (1.0 - fog_at(offset));
    bool alive = age >= 0.0 && visible > 0.0 && spent < 1.0;
    gl_Position = alive ? projection * vec4(offset, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
#else
void main() {
    float middle = max(1.0 - dot(within, within), 0.0);
    result = shade * middle * middle;
}
#endif
