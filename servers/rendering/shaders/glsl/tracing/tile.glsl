// The part of a picture that is being traced, and its random numbers. See `passes/tracing/integrator.py`.
#include "views.glsl"

UNIFORMS(Tile) {
    vec3 eye; // in the rays' world
    uint layers;
    vec2 depths; // of the near and the far plane
    ivec2 corner;
    uint end;         // past the last sample that is to be taken
    uint sample_bits; // that any sample's number fits in
    uint half_of_samples;
    uint seed;
    float least_roughness; // after a rough bounce, so that caustics blur instead of sparkling
    int suns; // which come first in the table of lights
    int lights;
} tile;

uint hashed(uint x) {
    x = (x ^ x >> 16) * 0x7FEB352Du;
    x = (x ^ x >> 15) * 0x846CA68Bu;
    return x ^ x >> 16;
}

uvec2 reversed(uvec2 x) {
    x = x << 16 | x >> 16;
    x = (x & 0x00FF00FFu) << 8 | x >> 8 & 0x00FF00FFu;
    x = (x & 0x0F0F0F0Fu) << 4 | x >> 4 & 0x0F0F0F0Fu;
    x = (x & 0x33333333u) << 2 | x >> 2 & 0x33333333u;
    return (x & 0x55555555u) << 1 | x >> 1 & 0x55555555u;
}

// Each bit is flipped by a hash of those below it. On reversed bits, that is Owen's scrambling (Burley, 2020).
uvec2 scrambled(uvec2 x, uvec2 seed) {
    x += seed;
    x ^= x * 0x6C50B47Cu;
    x ^= x * 0xB82F1E52u;
    x ^= x * 0xC7AFE638u;
    return x ^ x * 0x8D22F6E6u;
}

// Pixels take their turns of one sequence along a Morton curve, so that the errors of neighbours cancel, and what is
// left is blue noise (Ahmed and Wonka, 2020). Gives the reversed place in that sequence, and its seed.
uvec2 sequence_of(uint nth) {
    uvec2 pixel = uvec2(in_picture(0, gl_FragCoord.xy + vec2(tile.corner))), spread = pixel & 255u;
    spread = (spread | spread << 4) & 0x0F0Fu;
    spread = (spread | spread << 2) & 0x3333u;
    spread = (spread | spread << 1) & 0x5555u;
    uint place = (spread.x | spread.y << 1) << tile.sample_bits | nth;
    return uvec2(reversed(uvec2(place)).x, hashed(hashed(tile.seed) + (pixel.x >> 8 | pixel.y >> 8 << 16)));
}

// A point of Sobol's sequence in the unit square. Each `use` shuffles the sequence in its own way.
vec2 sobol_pair(uvec2 sequence, uint use) {
    uint seed = hashed(sequence.y + use), index = reversed(scrambled(sequence.xx, uvec2(seed))).x, second = index;
    second ^= second >> 16;
    second ^= second >> 8 & 0x00FF00FFu;
    second ^= second >> 4 & 0x0F0F0F0Fu;
    second ^= second >> 2 & 0x33333333u;
    second ^= second >> 1 & 0x55555555u;
    return vec2(reversed(scrambled(uvec2(index, second), uvec2(hashed(seed), hashed(~seed)))) >> 8) / 16777216.0;
}
