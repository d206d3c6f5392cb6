// Where a pass looks from. Positions have the world's axes, and their origin at the eye.
// With MANY_VIEWS, the target is an atlas: a picture for each camera, stacked vertically.

struct Camera {
    mat4 clip; // transposed: `position * clip`
    mat3 rays; // from (x, y, 1) in clip space to a ray: its direction, or its origin if ORTHOGRAPHIC
    vec3 back;
    float height; // above the world's origin, along the environment's up
    vec3 offset;  // from the first camera, about which lights are placed
#ifdef LENS_RANGE // see `lens_range.glsl`
    float lens_near;
    vec3 lens_axis; // zero if depth is the distance from the eye
    float lens_far;
#endif
};

UNIFORMS(Views) {
    vec2 size; // of one picture, in pixels
    float count;
    float widening; // of points and lines
    vec4 tile; // the corner and size of this tile, as shares of a picture too large to draw at once
#ifdef MANY_VIEWS
    Camera cameras[MANY_VIEWS];
#else
    Camera cameras[1];
#endif
} views;

#ifdef MANY_VIEWS
#define CAMERA(view) views.cameras[view]
#define FRAGMENT_VIEW int(gl_FragCoord.y / views.size.y)
#else
#define CAMERA(view) views.cameras[0]
#define FRAGMENT_VIEW 0
#endif

// From a picture's own clip space to the target's.
vec4 into_atlas(vec4 clip, int view) {
#ifdef MANY_VIEWS
    clip.y = (clip.y + clip.w * (float(2 * view + 1) - views.count)) / views.count;
#endif
    return clip;
}

// The point that a picture shows at `pixel`, if it lies at `depth` along the view axis.
vec3 unproject(int view, vec2 pixel, float depth) {
    vec3 ray = CAMERA(view).rays * vec3(2.0 * pixel / views.size - 1.0, 1.0);
#ifdef ORTHOGRAPHIC
    return ray - depth * CAMERA(view).back;
#else
    return ray * depth;
#endif
}

// A pixel of the whole picture, from one of the target.
vec2 in_picture(int view, vec2 pixel) {
    return pixel - vec2(0.0, float(view) * views.size.y) + round(views.tile.xy * views.size / views.tile.zw);
}

// Texture coordinates in an image of the whole picture, from those in this tile.
vec2 in_whole(vec2 uv) { return views.tile.xy + uv * views.tile.zw; }
vec2 in_tile(vec2 uv) { return (uv - views.tile.xy) / views.tile.zw; }

// Texture coordinates in an image of so many rows for each view, from those in one view. No filter reaches the next.
vec2 in_stack(int view, vec2 uv, float rows) {
#ifdef MANY_VIEWS
    uv.y = (clamp(uv.y, 0.5 / rows, 1.0 - 0.5 / rows) + float(view)) / views.count;
#endif
    return uv;
}

// Texture coordinates in an image of the whole picture, from a pixel of the target.
vec2 pixel_in_whole(int view, vec2 pixel) { return in_whole(pixel / views.size - vec2(0.0, float(view))); }

// The inverse of `unproject`: texture coordinates in the picture.
vec2 project(int view, vec3 position) {
    vec4 clip = vec4(position, 1.0) * CAMERA(view).clip;
    return clip.xy / max(clip.w, 1e-20) * 0.5 + 0.5;
}
