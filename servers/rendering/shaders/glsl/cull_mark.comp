// Tests each item's box against each view. Setting bits gives the same words in whatever order it happens.
#include "cull.glsl"
#include "cull_items.glsl"

writeonly STORAGE(Blocks) { Block blocks[]; };

shared uint words[8]; // plain, then mirrored

bool is_visible(uint row, uint view) {
    int layers = culling.casts != 0 ? details[row].casts_on : int(details[row].factors.z);
    if ((layers & culling.view[view].mask) == 0) return false;
    if (details[row].unbounded != 0) return true;
    mat3x4 model = mat3x4(placements[row].rows[0], placements[row].rows[1], placements[row].rows[2]);
    vec3 center = details[row].center, half_size = details[row].half_size;
    bool outside = false;
    for (int side = 0; side < 6; side++) {
        vec4 plane = culling.view[view].planes[side], local = model * plane.xyz;
        outside = outside || dot(local.xyz, center) + dot(abs(local.xyz), half_size) + (local.w + plane.w) < 0.0;
    }
    return !outside;
}

void main() {
    uint pair = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x, views = uint(culling.views);
    if (lane < 8u) words[lane] = 0u;
    barrier();
    if (pair < uint(culling.pairs)) {
        uint row = row_at(pair / views);
        uint word = lane / 32u + (placements[row].winding < 0.0 ? 4u : 0u);
        if (is_visible(row, pair % views)) atomicOr(words[word], 1u << lane % 32u);
    }
    barrier();
    if (lane == 0u) {
        blocks[gl_WorkGroupID.x].plain = uvec4(words[0], words[1], words[2], words[3]);
        blocks[gl_WorkGroupID.x].mirrored = uvec4(words[4], words[5], words[6], words[7]);
    }
}
