// The land that we put under a track that has no backdrop.

PASS vec3 offset;
PASS vec3 shade;

#ifdef VERTEX
in vec3 position; in vec4 tint;

void main() {
    offset = position - eye;
    gl_Position = projection * vec4(offset, 1.0);
    shade = tint.rgb;
}
#else
uniform sampler2D grain;

void main() {
    float rough = texture(grain, (offset.xy + eye.xy) / 150.0).r;
    vec3 colour = shade * (0.5 + rough);
    result = vec4(mix(colour, fog_colour, fog_at(offset)), presence_at(offset));
}
#endif
