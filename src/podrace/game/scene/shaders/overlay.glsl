// Flat colours that show the paths, gates and trackers.

PASS vec4 shade;
PASS vec3 offset;

#ifdef VERTEX
in vec3 position; in vec4 tint;

void main() {
    offset = position - eye;
    gl_Position = projection * vec4(offset * 0.96, 1.0);  // nearer, to win over the road
    shade = tint;
}
#else
void main() {
    result = vec4(shade.rgb, shade.a * (1.0 - fog_at(offset)));
}
#endif
