// Everything beyond the fog: a gradient, the sun, a ceiling of cloud, and the backdrop.

PASS vec3 ray;
PASS float turn;

#ifdef VERTEX
in vec3 position; in float bearing;

void main() {
    ray = position;
    turn = bearing;
    gl_Position = (projection * vec4(position, 0.0)).xyww * vec4(1.0, 1.0, 0.5, 1.0);
}
#else
uniform sampler2D clouds;
uniform sampler2D backdrop;
uniform float cloud_height, cloud_speed, cloud_cover;
uniform vec3 band;  // the backdrop's bottom and top, as slopes, and its repeats

void main() {
    vec3 direction = normalize(ray);
    vec3 colour = sky_towards(direction);

    float rise = max(direction.z, 0.0);
    vec2 overhead = eye.xy + direction.xy * cloud_height / (rise + 0.09);
    vec3 cloud = texture(clouds, (overhead + time * cloud_speed) / (cloud_height * 5.0)).rgb;
    colour = mix(colour, cloud, smoothstep(0.015, 0.32, rise) * cloud_cover);

    float from_sun = 1.0 - dot(direction, towards_sun);
    float glow = 0.3 / (1.0 + from_sun * 45.0) + 0.5 / (1.0 + from_sun * 1500.0);
    vec3 halo = sun_colour * glow * min(rise * 12.0, 1.0);
    colour += halo + sun_colour * (1.0 - smoothstep(1e-4, 2e-4, from_sun));

    float slope = ray.z / max(length(ray.xy), 1e-4);
    float down = (band.y - slope) / (band.y - band.x);
    vec4 far = texture(backdrop, vec2(turn * band.z, down));
    far *= clamp(down * 40.0, 0.0, 1.0) * clamp((1.0 - down) * 8.0, 0.0, 1.0);
    // The halo spills over the backdrop's top, which would otherwise cut it off in a rim.
    far.rgb += halo * far.a * (1.0 - smoothstep(0.0, 0.7, down));
    result = vec4(colour * (1.0 - far.a) + far.rgb, 1.0);
}
#endif
