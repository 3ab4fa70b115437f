// The track's faces and props. With CUT_OUT, black texels may be holes.
// With NIGHT, headlights shine on them.
// With MOVING, each vertex names a row of `poses`: three axes and a position.

PASS vec2 texel;
PASS vec3 offset;
PASS vec4 shade;
flat PASS float page;
flat PASS vec4 bounds;

#ifdef VERTEX
in vec3 position; in vec2 uv; in float layer; in vec4 area; in vec4 tint;
#ifdef MOVING
in vec3 normal; in float part;
uniform sampler2D poses;

vec3 pose(int column) {
    return texelFetch(poses, ivec2(column, int(part)), 0).xyz;
}
#endif

void main() {
    shade = tint;
#ifdef MOVING
    mat3 axes = mat3(pose(0), pose(1), pose(2));
    offset = pose(3) - eye + axes * position;
    // It has no baked light, so the sun gives it shape.
    vec3 facing = axes * normal;
    shade.rgb *= 0.78 + 0.22 * dot(facing, towards_sun) / max(length(facing), 1e-6);
#else
    offset = position - eye;
#endif
    gl_Position = projection * vec4(offset, 1.0);
    texel = uv;
    page = layer;
    bounds = area;
}
#else
float lamplight(vec4 lamp, vec4 direction) {
    vec3 ray = offset - lamp.xyz;
    float squared = dot(ray, ray), along = max(dot(ray, direction.xyz), 0.0);
    float cone = clamp(along * along / squared * 3.6 - 2.6, 0.0, 1.0);
    float reach = max(1.0 - along / 85.0, 0.0);
    return lamp.w * cone * cone * reach * reach;
}

void main() {
    vec3 light = shade.rgb;
#ifdef NIGHT
    float lit = lamplight(lamps[0], lamps[1]) + lamplight(lamps[2], lamps[3]);
    light += LAMP_COLOUR * min(lit, 0.9) * 1.4;
#endif
    vec4 colour = page_colour(texel, page, bounds, TAPS);
#ifdef CUT_OUT
    if (shade.a > 0.5) {
        if (colour.a < 0.42) discard;
        colour.rgb /= colour.a;
    }
#endif
    result = vec4(mix(colour.rgb * light, fog_colour, fog_at(offset)), presence_at(offset));
}
#endif
