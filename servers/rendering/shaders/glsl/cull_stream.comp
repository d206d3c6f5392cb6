// Writes the visible pairs into the two streams, as `passes/instancing.py` does for those that NumPy finds.
#include "cull.glsl"
#include "cull_items.glsl"

readonly STORAGE(Blocks) { Block blocks[]; };
writeonly STORAGE(Transforms) { uvec4 transforms[]; };
writeonly STORAGE(Instances) { uvec4 instances[]; };

void main() {
    uint pair = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x, views = uint(culling.views);
    Block block = blocks[gl_WorkGroupID.x];
    uvec2 bits = uvec2(block.plain[lane / 32u], block.mirrored[lane / 32u]) >> lane % 32u & 1u;
    if (bits == uvec2(0u)) return;
    uint place = stream_places(block, pair, blocks[gl_NumWorkGroups.x].before.x)[bits.y];
    uint row = row_at(pair / views), view = pair % views;

    for (uint axis = 0u; axis < 3u; axis++) {
        vec4 values = placements[row].rows[axis];
        // The large numbers must cancel before the small ones are added, and a compiler may otherwise regroup them.
        precise float about_camera = (values.w - culling.view[view].origin[axis])
                                   + (placements[row].remainder[axis] - culling.view[view].origin_remainder[axis]);
        transforms[4u * place + axis] = floatBitsToUint(vec4(values.xyz, about_camera));
    }
    transforms[4u * place + 3u] = details[row].numbers;
    instances[2u * place] = details[row].color;
    instances[2u * place + 1u] = details[row].factors | uvec4(0u, 0u, view << 20, 0u);
}
