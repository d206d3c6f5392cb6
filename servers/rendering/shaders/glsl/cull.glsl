// What the three steps of culling on the device share. See `passes/device_culling.py`.
// An invocation has a pair of an item and a view. A workgroup's pairs are a block.
#define BLOCK 128u // the most that every device allows
layout(local_size_x = 128) in;

struct CullView {
    vec4 planes[6]; // in the world, facing inwards
    vec3 origin;
    int mask;
    vec3 origin_remainder; // what float32 lost of it
};

UNIFORMS(Culling) {
    int pairs;
    int views;
    int insertions;
    int draws;
    int casts; // it is for a shadow map
    CullView view[96];
} culling;

// A bit for each pair that is visible, by its winding.
struct Block {
    uvec4 plain, mirrored;
    uvec2 before; // how many of each kind the earlier blocks have. The block after the last has the totals
};

uvec2 count_bits(uvec4 plain, uvec4 mirrored) {
    ivec4 a = bitCount(plain), b = bitCount(mirrored);
    return uvec2(a.x + a.y + a.z + a.w, b.x + b.y + b.z + b.w);
}

// Where the first visible pair of each winding, from this pair on, lies in the streams. The mirrored ones come last.
uvec2 stream_places(Block block, uint pair, uint all_plain) {
    ivec4 bits = int(pair % BLOCK) - ivec4(0, 32, 64, 96);
    uvec4 below = mix((uvec4(1u) << clamp(bits, 0, 31)) - 1u, uvec4(~0u), greaterThan(bits, ivec4(31)));
    return block.before + count_bits(block.plain & below, block.mirrored & below) + uvec2(0u, all_plain);
}
