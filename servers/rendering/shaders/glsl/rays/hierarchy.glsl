// `trace`, by walking our own two levels of trees. `world/rays/bvh.py` has their layout.
//
// Invocations that run in step pay for each other's branches. So there is one loop, and each turn fetches one record,
// whether that is a node, an item or a triangle.
#include "rays/triangles.glsl"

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

// Where a ray has got to, apart from its stack.
struct Walk {
    uint address, root; // of the next record, and of its tree
    uint item, flags;   // MISSED between meshes
    Slabs slabs;
    MeshRay local;
    int depth, depth_at_item;
    bool is_done;
};

void enter_item(inout Walk walk, Ray ray, uint item, uint flags, mat3 to_mesh) {
    uvec4 entry = words_at(item + ENTRY);
    walk.item = item;
    walk.flags = flags;
    walk.root = entry.w;
    walk.local = into_mesh(ray, to_mesh, uintBitsToFloat(entry.xyz));
    walk.slabs = slabs_of(walk.local.origin, walk.local.direction, walk.local.error);
    walk.depth_at_item = walk.depth;
}

void leave_item(inout Walk walk, Slabs in_world) {
    walk.item = MISSED;
    walk.root = ray_scene.root;
    walk.slabs = in_world;
    walk.depth_at_item = 0;
}

// `ray.far` becomes the distance of the hit.
Hit trace(inout Ray ray, const int purpose, inout Passed passed) {
    Hit nearest = Hit(MISSED, 0u, vec2(0.0));
    Slabs in_world = slabs_of(ray.origin, ray.direction, vec3(ROUNDING * max3(abs(ray.origin))));
    MeshRay no_mesh = MeshRay(vec3(0.0), vec3(0.0), vec3(0.0), mat3(1.0), 0.0);
    Walk walk = Walk(ray_scene.root, ray_scene.root, MISSED, 0u, in_world, no_mesh, 0, 0, ray_scene.items == 0u || !has_length(ray));
    uint stack[80]; // a node's first child << 7 | a queue
#ifdef PART
    uint part = PART;
#endif

    // Looking at a material takes many fetches, so the walk stops for a triangle that needs it, and then goes on.
#ifdef SEE_THROUGH
    while (!walk.is_done)
#endif
    {
        Hit candidate = Hit(MISSED, 0u, vec2(0.0));
        vec2 distance_and_cosine = vec2(0.0);
        while (!walk.is_done && candidate.item == MISSED) {
            uvec4 a = words_at(walk.address), b = words_at(walk.address + 1u), c = words_at(walk.address + 2u);
            uint first = 0u, queue = NO_CHILDREN;
            if (b.w < LEAF) {
                first = b.w >> 3;
                queue = children_met(walk.slabs, ray.near, ray.far, a, b, c);
#ifdef PART
                queue = narrowed(queue, part);
#endif
            } else if (walk.item != MISSED) {
                vec4 found = crossing(walk.local, floats_of(a, b, c));
                Hit hit = Hit(walk.item, b.w - LEAF, found.xy);
                if (is_nearer(ray, found.z, hit, nearest) && !is_culled(ray, walk.flags, found.w)) {
                    if (is_opaque(purpose, walk.flags)) {
                        nearest = hit;
                        ray.far = found.z;
                        walk.is_done = purpose == SHADOW;
                    } else {
                        candidate = hit;
                        distance_and_cosine = found.zw;
                    }
                }
            } else if (can_meet(ray, a.w >> 20, uvec2(a.w & 0xFFFFFu, c.w))) {
                enter_item(walk, ray, b.w - LEAF, a.w >> 20, floats_of(a, b, c));
                queue = FIRST_CHILD;
            }

            if (queue == NO_CHILDREN) {
                if (walk.depth == walk.depth_at_item) leave_item(walk, in_world);
                walk.is_done = walk.is_done || walk.depth == 0;
                walk.depth = max(walk.depth - 1, 0);
                uint waiting = stack[walk.depth];
                first = waiting >> 7;
                queue = waiting & 127u;
            }
            walk.address = walk.root + 3u * (first + (queue & 3u));
            stack[walk.depth] = first << 7 | queue >> 2; // on llvmpipe, storing it always is quicker than a branch
            if (queue >> 2 != NO_CHILDREN) walk.depth++;
        }
#ifdef SEE_THROUGH
        if (candidate.item != MISSED && stops(purpose, ray, candidate, walk.flags, distance_and_cosine.x, distance_and_cosine.y, passed)) {
            nearest = candidate;
            ray.far = distance_and_cosine.x;
            walk.is_done = walk.is_done || purpose == SHADOW;
        }
#endif
    }
    return nearest;
}
