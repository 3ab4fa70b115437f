// Shared by every program. PASS is `out` in the vertex stage and `in` in the fragment stage.

layout(std140) uniform View {
    mat4 projection;  // from the eye
    vec3 eye;         float time;
    vec3 eye_left;    float pixel_angle;
    vec3 eye_up;
    vec3 fog_colour;  float fog_distance;
    vec3 zenith_colour;
    vec3 sun_colour;
    vec3 towards_sun;
    vec4 lamps[4];  // for two cars' headlights: a place and a strength, then a direction
};

const vec3 LAMP_COLOUR = vec3(1.0, 0.95, 0.78);

float fog_at(vec3 offset) {
    float share = min(length(offset) / fog_distance, 1.0);
    return share * share * (2.2 - 1.2 * share) * 0.9 + share * 0.1;
}

// The farthest scenery fades into the sky, so that nothing pops into view.
float presence_at(vec3 offset) {
    return clamp((1.0 - length(offset) / fog_distance) * 7.0, 0.0, 1.0);
}

vec3 sky_towards(vec3 direction) {
    float height = clamp(direction.z, 0.0, 1.0);
    return mix(fog_colour, zenith_colour, height / (height + 0.28) * 1.28);
}

// A car's forward, left and up. Blending two frames leaves them not quite square.
mat3 axes_of(vec3 forward, vec3 up) {
    vec3 ahead = normalize(forward), left = normalize(cross(up, ahead));
    return mat3(ahead, left, cross(ahead, left));
}

#ifdef FRAGMENT
out vec4 result;
uniform sampler2DArray pages;

// Filters along the pixel's footprint, and keeps to the face's own `area` of the page.
// Software renderers take twenty times as long over their own anisotropic filter.
vec4 page_colour(vec2 uv, float layer, vec4 area, const int taps) {
    float side = float(textureSize(pages, 0).x);
    vec2 across = dFdx(uv), down = dFdy(uv);
    float wide = length(across), tall = length(down);
    vec2 longest = wide > tall ? across : down;
    float width = max(min(wide, tall), max(wide, tall) / (float(taps) * 1.4));
    vec2 low = area.xy * (255.0 / 256.0), high = area.zw * (255.0 / 256.0) + 1.0 / 256.0;
    vec2 size = high - low;
    width = clamp(width, 1.0 / side, max(min(size.x, size.y) * 0.25, 1.0 / side));
    vec2 margin = min(vec2(width - 0.5 / side), size * 0.5);
    float level = log2(width * side);
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < taps; tap++) {
        vec2 at = uv + longest * ((float(tap) + 0.5) / float(taps) - 0.5);
        sum += textureLod(pages, vec3(clamp(at, low + margin, high - margin), layer), level);
    }
    return sum / float(taps);
}
#endif
