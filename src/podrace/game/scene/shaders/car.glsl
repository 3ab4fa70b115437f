// A car: its body, and four wheels that roll, steer and ride their springs.

uniform vec4 pose[10];  // POSE in car_models.py
#define PLACE pose[0].xyz
#define OPACITY pose[0].w
#define STEER pose[1].w
#define ROLL pose[2].w
#define LIFT pose[4]
#define OUTDOORS pose[6].z  // 0 in a tunnel, where no sun or sky shows
#define DAYLIGHT pose[6].w
#define TINT pose[7].rgb  // of a ghost
#define RAISED pose[7].w  // the model, over its body

PASS vec2 texel;
PASS vec3 offset;
PASS vec3 facing;
PASS vec4 shade;
flat PASS vec3 page;  // the layer, the gloss, and how worn the part is
flat PASS vec4 bounds;
PASS vec3 local;

#ifdef VERTEX
in vec3 position; in vec3 normal; in vec2 uv; in float layer; in vec4 area; in vec4 tint;
in vec3 hub;
in float part;  // 0-5 the body, 6-9 the wheels

void main() {
    int index = int(part);
    mat3 turned = mat3(1.0);
    vec3 centre = hub;
    float wear = 0.0;
    if (index >= 6) {
        float steer = index < 8 ? STEER : 0.0;
        turned = mat3(cos(steer), sin(steer), 0.0, -sin(steer), cos(steer), 0.0, 0.0, 0.0, 1.0)
            * mat3(cos(ROLL), 0.0, -sin(ROLL), 0.0, 1.0, 0.0, sin(ROLL), 0.0, cos(ROLL));
        centre.z += LIFT[index - 6];
    } else {
        wear = pose[5 + index / 4][index % 4];
    }
    local = centre + turned * position;
    mat3 axes = axes_of(pose[1].xyz, pose[2].xyz);
    offset = PLACE - eye + axes * (local + vec3(0.0, 0.0, RAISED));
    gl_Position = projection * vec4(offset, 1.0);
    facing = axes * turned * normal;
    texel = uv;
    shade = tint;
    page = vec3(layer, index >= 6 ? 0.15 : 1.0, wear);
    bounds = area;
}
#else
uniform sampler2D grain;

void main() {
    vec4 paint = page_colour(texel, page.x, bounds, 2);
    float scuff = texture(grain, local.xy * vec2(0.12, 0.3) + local.z * 0.37).r;
    if (shade.a > 0.5) {
        if (paint.a < 0.42) discard;
        paint.rgb /= paint.a;
    }
    float soot = smoothstep(0.0, 0.22, scuff + page.z * 0.45 - 0.82) * min(page.z * 8.0, 0.8);
    vec3 base = mix(paint.rgb * shade.rgb, vec3(0.09, 0.08, 0.075), soot);
    float gloss = page.y * (1.0 - soot);

    vec3 n = normalize(facing), sight = normalize(offset), mirrored = reflect(sight, n);
    float sunlit = mix(0.45 * max(n.z, 0.0), max(dot(n, towards_sun), 0.0), OUTDOORS);
    float underside = clamp(0.8 + local.z * 0.7, 0.55, 1.0);
    vec3 light = (0.56 + 0.18 * n.z + 0.14 * fog_colour) * underside + 0.42 * sunlit * sun_colour;
    float grazing = 1.0 - abs(dot(sight, n));
    float shine = 0.05 + 0.35 * grazing * grazing * grazing * grazing;
    vec3 around = (sky_towards(mirrored) * OUTDOORS + 0.2) * smoothstep(-0.15, 0.1, mirrored.z);
    float glint = pow(max(dot(mirrored, towards_sun), 0.0), 40.0) * 0.5 * OUTDOORS;
    vec3 colour = (mix(base * light, around, shine * gloss) + sun_colour * glint * gloss) * DAYLIGHT;
    float opacity = OPACITY;
    if (opacity < 1.0) {
        // It glows in its own colour, whatever the light, and its edges are nearly solid.
        colour = TINT * (0.6 + 0.45 * max(n.z, 0.0)) + 0.22 * base + 0.4 * grazing * grazing;
        opacity += (1.0 - opacity) * grazing;
        opacity *= smoothstep(1.5, 5.0, length(offset));  // a ghost never blocks the view
    }
    result = vec4(mix(colour, fog_colour, fog_at(offset)), opacity * presence_at(offset));
}
#endif
