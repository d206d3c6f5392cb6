// One step down or up a pyramid of blurs, with Bjorge's dual filter (2015).
#include "environment.glsl"

TEXTURE(sampler2D, source);
UNIFORMS(Step) {
    float share;         // of the blurrier levels, on the way up; blending leaves the rest to this one
    float rows;          // that each view has in this level
    float source_rows;   // and in the source
    float source_stride; // from one view to the next there
} target;
layout(location = 0) out vec4 out_color;

// Each step is by exactly two, even from an odd size. Otherwise a lamp's glow would swell and fade as it moves.
#ifdef UP
const float SCALE = 0.5;
#else
const float SCALE = 2.0;
#endif

vec3 tap(float x, float y) {
    vec2 place = SCALE * (gl_FragCoord.xy + vec2(x, y));
#ifdef MANY_VIEWS
    float view = floor(gl_FragCoord.y / target.rows);
    place.y = clamp(place.y - SCALE * view * target.rows, 0.5, target.source_rows - 0.5) + view * target.source_stride;
#endif
    vec3 light = min(texture(source, place / vec2(textureSize(source, 0))).rgb, HALF_MAX);
#ifdef THRESHOLD
    const float MOST_EXCESS = 48.0; // or a single glint would flood the picture, and flicker as it moves
    light *= clamp(max3(light) - ENVIRONMENT(0).glow_threshold, 0.0, MOST_EXCESS) / max(max3(light), 1e-9);
#endif
    return light;
}

vec3 corners(float reach) { return tap(-reach, -reach) + tap(reach, -reach) + tap(-reach, reach) + tap(reach, reach); }

void main() {
#ifdef UP
    vec3 sides = tap(-2.0, 0.0) + tap(2.0, 0.0) + tap(0.0, -2.0) + tap(0.0, 2.0);
    out_color = target.share * vec4((2.0 * corners(1.0) + sides) / 12.0, 1.0);
#else
    out_color = vec4((4.0 * tap(0.0, 0.0) + corners(0.5)) / 8.0, 1.0);
#endif
}
