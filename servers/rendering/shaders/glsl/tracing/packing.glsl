// A path's state must fit the four attachments that every device has.

// 21 bits of each float. What is negative or not finite becomes zero, so that no stray NaN spoils a pixel.
uvec2 pack_color(vec3 color) {
    uvec3 bits = floatBitsToUint(color);
    bits = (bits * uvec3(lessThan(bits, uvec3(0x7E000000u))) + 0x200u) >> 10;
    return uvec2(bits.r | bits.g << 21, bits.g >> 11 | bits.b << 10);
}

vec3 unpack_color(uvec2 words) {
    return uintBitsToFloat((uvec3(words.x, words.x >> 21 | words.y << 11, words.y >> 10) & 0x1FFFFFu) << 10);
}

// 16 bits of each, for numbers that only weigh samples.
uint pack_pair(vec2 pair) {
    uvec2 bits = (floatBitsToUint(clamp(pair, 0.0, 1e30)) + 0x4000u) >> 15 & 0xFFFFu;
    return bits.x | bits.y << 16;
}

vec2 unpack_pair(uint word) { return uintBitsToFloat(uvec2(word & 0xFFFFu, word >> 16) << 15); }

// 10 bits of each number from -1 to 1. Zero stays zero.
uint pack_guide(vec3 guide) {
    uvec3 bits = uvec3(ivec3(round(clamp(guide, -1.0, 1.0) * 511.0))) & 1023u;
    return bits.x | bits.y << 10 | bits.z << 20;
}

vec3 unpack_guide(uint word) { return vec3(ivec3(uvec3(word) << uvec3(22, 12, 2)) >> 22) / 511.0; }

// On an octahedron: x and y as they are, but for the last bit of x, which is the sign of z.
uvec2 pack_direction(vec3 direction) {
    uvec2 bits = floatBitsToUint(direction.xy / dot(abs(direction), vec3(1.0)));
    return uvec2(bits.x & ~1u | uint(direction.z < 0.0), bits.y);
}

vec3 unpack_direction(uvec2 words) {
    vec2 across = uintBitsToFloat(uvec2(words.x & ~1u, words.y));
    return normalize(vec3(across, (1.0 - abs(across.x) - abs(across.y)) * ((words.x & 1u) != 0u ? -1.0 : 1.0)));
}
