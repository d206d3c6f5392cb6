// A lens's near and far, in one of its pinhole faces. They limit the lens's own depth, so they are no planes of the face.
#include "views.glsl"

// How far they are along a ray of unit length.
vec2 lens_range(int view, vec3 direction) {
    vec3 axis = CAMERA(view).lens_axis;
    float depth_per_metre = axis == vec3(0.0) ? 1.0 : max(dot(direction, axis), 1e-6);
    return vec2(CAMERA(view).lens_near, CAMERA(view).lens_far) / depth_per_metre;
}

bool is_in_lens_range(int view, vec3 position) {
    vec2 range = lens_range(view, normalize(position));
    return length(position) >= range.x && length(position) <= range.y;
}

// For the end of a fragment shader, after all that takes derivatives.
#define PIXEL_IN_VIEW (gl_FragCoord.xy - vec2(0.0, float(FRAGMENT_VIEW) * views.size.y))
#define CLIP_TO_LENS_RANGE if (!is_in_lens_range(FRAGMENT_VIEW, unproject(FRAGMENT_VIEW, PIXEL_IN_VIEW, 1.0 / gl_FragCoord.w))) discard
