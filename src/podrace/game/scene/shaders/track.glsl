// The track's faces and props. With CUT_OUT, black texels may be holes.

PASS vec2 texel;
PASS vec3 offset;
PASS vec4 shade;
flat PASS float page;
flat PASS vec4 bounds;

#ifdef VERTEX
in vec3 position; in vec2 uv; in float layer; in vec4 area; in vec4 tint;

void main() {
    offset = position - eye;
    gl_Position = projection * vec4(offset, 1.0);
    texel = uv;
    shade = tint;
    page = layer;
    bounds = area;
}
#else
void main() {
    vec4 colour = page_colour(texel, page, bounds, TAPS);
#ifdef CUT_OUT
    if (shade.a > 0.5) {
        if (colour.a < 0.42) discard;
        colour.rgb /= colour.a;
    }
#endif
    result = vec4(mix(colour.rgb * shade.rgb, fog_colour, fog_at(offset)), presence_at(offset));
}
#endif
