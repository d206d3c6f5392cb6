// What rays know of a material without shading it. See `world/rays/materials.py`.
#include "rays/scene.glsl"
#include "tonemap.glsl"

// The texels of a material. A map takes three.
const uint OPTICS = 0u; // alpha cutoff, transmission, and what glass reflects head-on and at a grazing angle
const uint EMITTED = 1u;
const uint BASE_MAP = 2u, EMITTED_MAP = 5u;
const uint ABSORBED = 8u; // per metre
const uint TRANSMISSION_SHARES = 9u, METALLIC_SHARES = 12u; // maps

float wrapped(float texel, float size, uint mode) {
    float within = texel - 2.0 * size * floor((texel + 0.5) / (2.0 * size));
    if (mode == 2u) within = texel;
    else if (within >= size) within = mode == 0u ? within - size : 2.0 * size - 1.0 - within;
    return clamp(within, 0.0, size - 1.0);
}

// White if the material has no such map.
vec4 data_at(Hit hit, uvec4 mesh, uint which) {
    uvec4 layout_ = words_at(mesh.w + which + 2u); // width, height, wrap modes, and whether it is unfiltered
    if (layout_.x == 0u) return vec4(1.0);
    uvec4 u = words_at(mesh.w + which), v = words_at(mesh.w + which + 1u);
    vec2 size = vec2(layout_.xy), uv = (at_corners(words_at(hit.triangle).xyz, mesh.z, v.w, vec4(0.0)) * corner_weights(hit)).xy;
    vec2 place = vec3(uv, 1.0) * mat2x3(uintBitsToFloat(u.xyz), uintBitsToFloat(v.xyz)) * size - 0.5;
    vec2 first = floor(place), beyond = layout_.w == 0u ? place - first : step(0.5, place - first);
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < 4; tap++) {
        vec2 offset = vec2(tap & 1, tap >> 1), weights = mix(1.0 - beyond, beyond, offset), texel = first + offset;
        uint index = uint(wrapped(texel.y, size.y, layout_.z >> 2)) * layout_.x + uint(wrapped(texel.x, size.x, layout_.z & 3u));
        sum += bytes_of(word_of(words_at(u.w + (index >> 2)), index)) * (weights.x * weights.y / 255.0);
    }
    return sum;
}

// Linear colour and alpha.
vec4 map_at(Hit hit, uvec4 mesh, uint which) {
    vec4 stored = data_at(hit, mesh, which);
    return vec4(decode_srgb(stored.rgb), stored.a);
}

vec4 base_color_at(Hit hit, uvec4 mesh) {
    vec4 of_vertices = at_corners(words_at(hit.triangle).xyz, mesh.z, COLORS, vec4(1.0)) * corner_weights(hit);
    return floats_at(hit.item + TINT) * of_vertices * map_at(hit, mesh, BASE_MAP);
}
