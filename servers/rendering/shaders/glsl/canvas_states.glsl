// The table of a sheet's spans and clips, four texels each, after a header. See `canvas/placing.py`.
#include "table.glsl"

TEXTURE(sampler2D, states);

vec4 state_texel(int entry, int part) { return texelFetch(states, table_place(4 * entry + part), 0); }

// A pixel's distances inside a clip's left, top, right and bottom edges.
vec4 clip_edges(int clip, vec2 pixel) {
    vec4 across = state_texel(clip, 0), down = state_texel(clip, 1);
    vec2 inside = vec2(dot(across.xy, pixel) + across.z, dot(down.xy, pixel) + down.z);
    return vec4(inside, vec2(across.w, down.w) - inside);
}

int outer_clip(int clip) { return int(state_texel(clip, 2).x); } // 0: none

// How much of a pixel lies between two pairs of edges. It is exact for an upright box, however thin.
float box_coverage(vec4 edges) {
    vec4 inside = clamp(edges + 0.5, 0.0, 1.0);
    vec2 between = max(inside.xy + inside.zw - 1.0, 0.0);
    return between.x * between.y;
}

float clip_coverage(int clip, vec2 pixel) {
    float coverage = 1.0;
    for (; clip != 0; clip = outer_clip(clip)) coverage = min(coverage, box_coverage(clip_edges(clip, pixel)));
    return coverage;
}
