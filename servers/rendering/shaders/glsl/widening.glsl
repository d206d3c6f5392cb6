// Points and lines with a width in pixels. See `storage/widening.py`. It follows `views.glsl` and `vertex.glsl`.
#ifndef WIDENING_AT
vec4 widened(vec4 clip, int view) { return clip; }
#else
// Drivers settle differently an edge that passes through a pixel's very centre, so round numbers are kept off those.
// The rasteriser would round away less than one of its steps.
const float NUDGE = 1.0 / float(1 << min(SUBPIXEL_BITS, 7));

// Brought forward by its width, as a ball or a tube would stand out, so that a surface under it does not cut it.
vec2 standing_out(vec4 clip, int view, float width) {
    float reach = (width - 1.0) * 2.0 * length(CAMERA(view).rays[1]) / views.size.y;
#ifdef ORTHOGRAPHIC
    reach *= length(CAMERA(view).clip[2].xyz);
#else
    reach *= CAMERA(view).clip[2].w;
#endif
    return vec2(max(min(clip.z + reach, clip.w), clip.z), clip.w);
}

#ifdef POINTS
layout(location = WIDENING_AT) in float a_widening;

// A square, laid on the pixels' grid so that all have the same size.
vec4 widened(vec4 clip, int view) {
    if (clip.w <= 0.0) return clip;
    vec2 pixel = (0.5 * clip.xy / clip.w + 0.5) * views.size;
    float width = a_widening * views.widening;
    vec2 corner = floor(pixel - 0.5 * width + 0.5 + 1.0 / 128.0) + width * vec2(VERTEX_ID & 1, VERTEX_ID >> 1 & 1);
    return vec4((2.0 * corner / views.size - 1.0) * clip.w, standing_out(clip, view, width));
}
#else
layout(location = WIDENING_AT) in vec4 a_widening; // the other end, and the width

vec4 widened(vec4 clip, int view) {
    vec4 other = vec4(vec4(a_widening.xyz, 1.0) * read_model(), 1.0) * CAMERA(view).clip;
#ifndef ORTHOGRAPHIC
    // Behind the camera, w would turn the corners over and twist the quad. So it ends at the near plane.
    float inside = clip.w - clip.z, other_inside = other.w - other.z;
    if (inside < 0.0 && other_inside > 0.0) clip = mix(clip, other, inside / (inside - other_inside));
#endif
    vec2 along = (other.xy * clip.w - clip.xy * other.w) * views.size * ((VERTEX_ID & 2) == 0 ? 1.0 : -1.0);
    along = unit(vec3(along / max(max(abs(along.x), abs(along.y)), 1e-37), 0.0)).xy;
    float width = a_widening.w * views.widening;
    vec2 across = vec2(-along.y, along.x) * width * (float(VERTEX_ID & 1) - 0.5);
    return vec4(clip.xy + 2.0 * (across + NUDGE) / views.size * clip.w, standing_out(clip, view, width));
}
#endif
#endif
