// The turntable's top.

PASS vec2 within;

#ifdef VERTEX
uniform vec2 disc;  // its radius and height

void main() {
    within = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position = projection * vec4(vec3(within * disc.x, disc.y) - eye, 1.0);
}
#else
void main() {
    float out_by = length(within), soft = fwidth(out_by);
    float rim = 1.0 - smoothstep(0.006, 0.006 + soft * 1.5, abs(out_by - 0.93));
    vec3 metal = vec3(0.3, 0.3, 0.33) * (1.0 - 0.65 * out_by * out_by);
    result = vec4(mix(metal, vec3(1.0, 0.74, 0.12), rim), smoothstep(0.0, soft * 1.5, 1.0 - out_by));
}
#endif
