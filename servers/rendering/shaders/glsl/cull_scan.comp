// One workgroup takes the prefix sums of the blocks' counts, and from those fills in the draws' arguments.
#include "cull.glsl"

struct IndirectDraw {
    uint indexed[5], unindexed[4]; // the arguments, for whichever way a pass draws the surface
    uint first_pair, end_pair, mirrored;
};

coherent STORAGE(Blocks) { Block blocks[]; };
STORAGE(Draws) { IndirectDraw draws[]; };

shared uvec2 sums[BLOCK];

void main() {
    uint lane = gl_LocalInvocationID.x, count = uint(culling.pairs) / BLOCK + 1u, each = (count + BLOCK - 1u) / BLOCK;
    uint first = min(lane * each, count), end = min(first + each, count);
    uvec2 sum = uvec2(0u);
    for (uint nth = first; nth < end; nth++) sum += count_bits(blocks[nth].plain, blocks[nth].mirrored);
    sums[lane] = sum;
    barrier();

    sum = uvec2(0u);
    for (uint other = 0u; other < lane; other++) sum += sums[other];
    for (uint nth = first; nth < end; nth++) {
        blocks[nth].before = sum;
        sum += count_bits(blocks[nth].plain, blocks[nth].mirrored);
    }
    if (lane == BLOCK - 1u) blocks[count].before = sum;
    memoryBarrierBuffer();
    barrier();

    uint all_plain = blocks[count].before.x;
    for (uint nth = lane; nth < uint(culling.draws); nth += BLOCK) {
        uint first_pair = draws[nth].first_pair, end_pair = draws[nth].end_pair, mirrored = draws[nth].mirrored;
        uint from = stream_places(blocks[first_pair / BLOCK], first_pair, all_plain)[mirrored];
        uint to = stream_places(blocks[end_pair / BLOCK], end_pair, all_plain)[mirrored];
        draws[nth].indexed[1] = to - from;
        draws[nth].indexed[4] = from;
        draws[nth].unindexed[1] = to - from;
        draws[nth].unindexed[3] = from;
    }
}
