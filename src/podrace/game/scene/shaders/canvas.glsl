// The canvas's one primitive: a parallelogram that is rounded, outlined, a wedge or textured.

PASS vec2 local; PASS vec2 uv; PASS vec4 colour;
flat PASS vec4 form;

#ifdef VERTEX
uniform vec2 screen;
in vec2 centre; in vec4 axes; in vec2 style; in vec4 area; in vec4 first; in vec4 last;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1);
    float spread = abs(axes.x * axes.w - axes.y * axes.z);
    vec2 half_size = max(spread / max(vec2(length(axes.zw), length(axes.xy)), 1e-4), 1e-4);
    float margin = style.x == -1.0 || style.x == -3.0 ? 0.0 : 1.0;  // room for the smoothed edge
    vec2 side = (corner * 2.0 - 1.0) * (1.0 + margin / half_size);
    vec2 pixel = centre + axes.xy * side.x + axes.zw * side.y;
    gl_Position = vec4(pixel / screen * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    local = side * half_size;
    uv = mix(area.xy, area.zw, corner);
    colour = mix(first, last, corner.y);
    form = vec4(half_size, style);
}
#else
uniform sampler2D letters, image;

void main() {
    float radius = clamp(form.z, 0.0, min(form.x, form.y));
    vec2 beyond = abs(local) - form.xy + radius;
    float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - radius;
    float slope = (2.0 * abs(local.x) * form.y - (local.y + form.y) * form.x)
        / length(vec2(2.0 * form.y, form.x));
    if (form.z == -2.0) outside = max(outside, slope);
    if (form.w > 0.0) outside = max(outside, -outside - form.w);
    vec4 shape = vec4(1.0, 1.0, 1.0, clamp(0.5 - outside, 0.0, 1.0));
    if (form.z == -3.0) shape = texture(image, uv);
    if (form.z == -1.0) shape = texture(letters, uv);
    result = colour * shape;
}
#endif
