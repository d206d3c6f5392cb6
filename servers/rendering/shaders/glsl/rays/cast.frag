// Casts one of a user's rays. See `passes/ray_casting.py`.
UNIFORMS(Cast) {
    uint count;
    uint layers;
    uint culls;
    uint part; // of a divided search
    uint two;
} rays;

#include "rays/traversal.glsl"

TEXTURE(sampler2D, ray_list);

layout(location = 0) out uvec4 out_labels; // distance, id, face plus one, and whether the driver cut the search short
layout(location = 1) out uvec4 out_normal;

// llvmpipe counts the turns of all an invocation's loops, and past 65,535 it ends each loop after its first.
bool loops_are_cut_short() {
    uint bits = 1u;
    while (bits >> rays.two == 0u) bits <<= 1;
    return bits != 4u;
}

void main() {
    uvec2 texel = uvec2(gl_FragCoord.xy);
    uint index = (texel.y & ~3u) * uint(WIDTH) + (texel.x & ~3u) * 4u + (texel.y & 3u) * 4u + (texel.x & 3u);
    if (index >= rays.count) return; // after `discard`, an old lavapipe would trace on
    vec4 origin = table_texel(ray_list, 2u * index), direction = table_texel(ray_list, 2u * index + 1u);
    Ray ray = Ray(origin.xyz, direction.xyz, origin.w, direction.w, uvec2(rays.layers, 0u), UNLABELED, rays.culls != 0u);
    Hit hit = nearest_hit(ray, LABEL);

    out_labels = uvec4(floatBitsToUint(ray.far), 0u, 0u, loops_are_cut_short());
    out_normal = uvec4(0u);
    if (hit.item == MISSED) return;
    Point p = point_at(hit);
    out_labels.yz = uvec2(words_at(hit.item + HEADER).x, face_number(hit) + 1u);
    out_normal.xyz = floatBitsToUint(dot(ray.direction, p.flat_normal) > 0.0 ? -p.normal : p.normal);
}
