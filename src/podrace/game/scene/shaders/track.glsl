// The track's faces and props. With CUT_OUT, black texels may be holes.
// With NIGHT, headlights shine on them.
// With MOVING, each vertex names its part's keys in `poses`: three axes and a position, then changes.

PASS vec2 texel;
PASS vec3 offset;
PASS vec4 shade;
flat PASS float page;
flat PASS vec4 bounds;

#ifdef VERTEX
in vec3 position; in vec2 uv; in float layer; in vec4 area; in vec4 tint;
#ifdef MOVING
in vec3 normal;
in vec3 keys;  // the first, how many, and the frame at which they start
uniform sampler2D poses;
uniform vec3 placing[5];  // the animation's axes and position; its frame, and a share of the next

vec3 pose(int key, int column) {
    ivec2 at = ivec2(key % 128 * 8 + column, key / 128);
    return texelFetch(poses, at, 0).xyz + texelFetch(poses, at + ivec2(4, 0), 0).xyz * placing[4].y;
}
#endif

void main() {
    shade = tint;
#ifdef MOVING
    float frame = placing[4].x - keys.z;
    int key = int(keys.x + clamp(frame, 0.0, keys.y - 1.0));
    // Outside its own frames, a part shrinks to a point.
    mat3 turn = mat3(placing[0], placing[1], placing[2]) * float(frame >= 0.0 && frame < keys.y);
    mat3 axes = turn * mat3(pose(key, 0), pose(key, 1), pose(key, 2));
    offset = placing[3] - eye + turn * pose(key, 3) + axes * position;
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
