// `trace`, by walking our own two levels of trees. `world/rays/bvh.py` has their layout.
//
// Invocations that run in step pay for each other's branches. So there is one loop, and each turn fetches one record,
// whether that is a node, an item or a triangle.
#include "rays/triangles.glsl"

const uint LEAF = 0x80000000u;

// What testing boxes takes of a ray.
struct Slabs {
    vec3 origin, per_step, margin;
};

Slabs slabs_of(vec3 origin, vec3 direction, vec3 error) {
    float least = 1e-18 * max3(abs(direction));
    vec3 per_step = 1.0 / mix(direction, vec3(least), lessThan(abs(direction), vec3(least)));
    return Slabs(origin, per_step, error * abs(per_step));
}

// A queue of a node's children has two bits for each, the first lowest, and then a 1.
const uint NO_CHILDREN = 1u, FIRST_CHILD = 4u;

// Those whose boxes the ray crosses, the nearest first.
uint children_met(Slabs ray, float near, float far, uvec4 frame, uvec4 lows, uvec4 highs) {
    vec3 per_cell = uintBitsToFloat(uvec3(frame.w & 0xFFFF0000u, frame.w << 16, highs.w)) * ray.per_step;
    vec3 to_corner = (uintBitsToFloat(frame.xyz) - ray.origin) * ray.per_step;
    vec4 enters = vec4(near), leaves = vec4(far);
#define CLIP(axis) \
    enters = max(enters, bytes_of(ray.per_step.axis < 0.0 ? highs.axis : lows.axis) * per_cell.axis + (to_corner.axis - ray.margin.axis)); \
    leaves = min(leaves, bytes_of(ray.per_step.axis < 0.0 ? lows.axis : highs.axis) * per_cell.axis + (to_corner.axis + ray.margin.axis));
    CLIP(x) CLIP(y) CLIP(z)

    // Distances are sorted as integers, with the child in their last bits. A miss has them all set.
    const ivec4 CHILD = ivec4(0, 1, 2, 3);
    const int MISS = 0x7FFFFFFF;
    ivec4 met = ivec4(lessThanEqual(enters, leaves)) & ivec4(lessThan(CHILD, ivec4(lows.w & 7u)));
    ivec4 keys = (floatBitsToInt(enters) & ~3 | CHILD | met - 1) & MISS;
    keys = ivec4(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
    keys = ivec4(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
    keys.yz = ivec2(min(keys.y, keys.z), max(keys.y, keys.z));
    keys &= 3;
    uint end = 1u << 2 * (met.x + met.y + met.z + met.w);
    return uint(keys.x | keys.y << 2 | keys.z << 4 | keys.w << 6) & end - 1u | end;
}

#ifdef PART
// The search is divided, and this is one part of it: a queue of which child to take where the ray meets several.
uint narrowed(uint children, inout uint part) {
    if (part == NO_CHILDREN || children >> 2 <= NO_CHILDREN) return children;
    children >>= 2u * (part & 3u);
    part >>= 2;
    return children > NO_CHILDREN ? FIRST_CHILD | children & 3u : NO_CHILDREN;
}
#endif

// `ray.far` becomes the distance of the hit.
Hit trace(inout Ray ray, const int purpose, inout vec3 passed) {
    Hit nearest = Hit(MISSED, 0u, vec2(0.0));
    Slabs in_world = slabs_of(ray.origin, ray.direction, vec3(ROUNDING * max3(abs(ray.origin)))), slabs = in_world;
    MeshRay local = MeshRay(vec3(0.0), vec3(0.0), vec3(0.0), mat3(1.0), 0.0);
    uint stack[80]; // a node's first child << 7 | a queue
    uint root = ray_scene.root, address = root, item = MISSED, flags = 0u;
    int depth = 0, depth_at_item = 0;
#ifdef PART
    uint part = PART;
#endif
    bool is_done = root == MISSED || !(max3(abs(ray.direction)) > 0.0); // NaN would meet every box
#ifdef SEE_THROUGH
    // Looking at a material takes many fetches, so the walk stops for that and then goes on.
    while (!is_done) {
        Hit candidate = Hit(MISSED, 0u, vec2(0.0));
        vec2 distance_and_cosine = vec2(0.0);
        while (!is_done && candidate.item == MISSED) {
#else
        while (!is_done) {
#endif
            uvec4 a = words_at(address), b = words_at(address + 1u), c = words_at(address + 2u);
            mat3 floats = mat3(uintBitsToFloat(a.xyz), uintBitsToFloat(b.xyz), uintBitsToFloat(c.xyz));
            uint first = 0u, queue = NO_CHILDREN;
            if (b.w < LEAF) {
                first = b.w >> 3;
                queue = children_met(slabs, ray.near, ray.far, a, b, c);
#ifdef PART
                queue = narrowed(queue, part);
#endif
            } else if (item != MISSED) {
                vec4 found = crossing(local, floats);
                if (found.z >= ray.near && found.z < ray.far && !is_culled(ray, flags, found.w)) {
                    if (is_opaque(purpose, flags)) {
                        nearest = Hit(item, b.w - LEAF, found.xy);
                        ray.far = found.z;
                        is_done = purpose == SHADOW;
                    }
#ifdef SEE_THROUGH
                    else {
                        candidate = Hit(item, b.w - LEAF, found.xy);
                        distance_and_cosine = found.zw;
                    }
#endif
                }
            } else if (can_meet(ray, a.w >> 20, uvec2(a.w & 0xFFFFFu, c.w))) {
                item = b.w - LEAF;
                flags = a.w >> 20;
                uvec4 entry = words_at(item + ENTRY);
                local = into_mesh(ray, floats, uintBitsToFloat(entry.xyz));
                slabs = slabs_of(local.origin, local.direction, local.error);
                root = entry.w;
                queue = FIRST_CHILD;
                depth_at_item = depth;
            }

            if (queue == NO_CHILDREN) {
                if (depth == depth_at_item) {
                    item = MISSED;
                    slabs = in_world;
                    root = ray_scene.root;
                    depth_at_item = 0;
                }
                is_done = is_done || depth == 0;
                depth = max(depth - 1, 0);
                first = stack[depth] >> 7;
                queue = stack[depth] & 127u;
            }
            address = root + 3u * (first + (queue & 3u));
            stack[depth] = first << 7 | queue >> 2;
            if (queue >> 2 != NO_CHILDREN) depth++;
        }
#ifdef SEE_THROUGH
        if (candidate.item != MISSED && stops(purpose, candidate, flags, distance_and_cosine.y, passed)) {
            nearest = candidate;
            ray.far = distance_and_cosine.x;
            is_done = is_done || purpose == SHADOW;
        }
    }
#endif
    return nearest;
}
