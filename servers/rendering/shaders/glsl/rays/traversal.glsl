// Finding what a ray hits, by walking two levels of bounding volume hierarchies.
#include "rays/scene.glsl"
#ifdef SEE_THROUGH
#include "rays/materials.glsl"
#endif

UNIFORMS(RayScene) {
    uint root;
    uint first_emitter;
    uint emitters;
} ray_scene;

const float ENDLESS = 1e30;

// What a ray is for, which decides what stops it.
const int PATH = 0;   // the nearest surface with any alpha
const int LABEL = 1;  // the nearest that the depth output would show
const int SHADOW = 2; // any that is opaque; the others tint it

struct Ray {
    vec3 origin, direction;
    float near, far;
    uvec2 layers; // it meets the items that are seen on the first, or cast shadows on the second
    uint ignores; // items with any of these flags
    bool culls;   // it passes the faces that the rasteriser would not draw
};

// Whether a triangle that the ray crosses stops it. `cosine` is negative at its front.
bool stops(Ray ray, const int purpose, Hit hit, uint flags, float cosine, inout vec3 passed) {
    if (ray.culls && (flags & (cosine < 0.0 ? CULLS_FRONT : CULLS_BACK)) != 0u) return false;
#ifdef SEE_THROUGH
    if ((flags & (purpose == SHADOW ? MASKED | BLENDED | GLASS : MASKED | BLENDED)) == 0u) return true;
    uvec4 mesh = words_at(hit.item + MESH);
    vec4 color = base_color_at(hit, mesh), optics = floats_at(mesh.w + OPTICS);
    if ((flags & (purpose == LABEL ? MASKED | BLENDED : MASKED)) != 0u && color.a < optics.x) return false;
    if (purpose != SHADOW) return (flags & BLENDED) == 0u || color.a > 0.0;
    // Light crosses glass unbent, or no lamp could be aimed at through it. A solid's colour counts on the way in.
    vec3 tint = (flags & SOLID_GLASS) != 0u && cosine < 0.0 ? vec3(1.0) : color.rgb;
    float reflected = square((optics.z - 1.0) / (optics.z + 1.0));
    vec3 through = tint * optics.y * (1.0 - floats_at(hit.item + FACTORS).x) * (1.0 - reflected);
    passed *= mix(vec3(1.0), through, (flags & BLENDED) == 0u ? 1.0 : saturate(color.a));
    return max3(passed) < 1e-4;
#else
    return true;
#endif
}

// A ray in the space of a tree. Distances are still those of the world.
struct LocalRay {
    vec3 origin, per_step;
    mat3 frame; // across it twice, and along it
};

vec3 reciprocal(vec3 direction) {
    float least = 1e-18 * max3(abs(direction));
    return 1.0 / mix(direction, vec3(least), lessThan(abs(direction), vec3(least)));
}

LocalRay into_mesh(Ray ray, mat3x4 to_mesh) {
    vec3 direction = vec4(ray.direction, 0.0) * to_mesh;
    mat3 frame = basis_around(direction_of(direction));
    frame[2] /= dot(frame[2], direction);
    return LocalRay(vec4(ray.origin, 1.0) * to_mesh, reciprocal(direction), frame);
}

// The distance at which a ray enters a box, or ENDLESS.
float entry(LocalRay ray, float near, float far, uvec4 low, uvec4 high) {
    vec3 one = (uintBitsToFloat(low.xyz) - ray.origin) * ray.per_step;
    vec3 other = (uintBitsToFloat(high.xyz) - ray.origin) * ray.per_step;
    vec3 last = max(one, other);
    float enters = max(max3(min(one, other)), near);
    return enters <= min(min(last.x, last.y), min(last.z, far)) * 1.000001 ? enters : ENDLESS;
}

// The corners are seen along the ray, which is then a point (Woop and others, 2013). GLSL may fuse or reorder the
// arithmetic, so every edge is moved out by more than that can round, and no ray slips between two triangles.
// Gives the weights of two corners, the distance or ENDLESS, and a cosine that is negative at the front.
vec4 crossing(LocalRay ray, uint triangle) {
    uvec3 vertices = words_at(triangle).xyz;
    mat3 corners = mat3(floats_at(vertices.x).xyz - ray.origin, floats_at(vertices.y).xyz - ray.origin, floats_at(vertices.z).xyz - ray.origin);
    vec3 x = ray.frame[0] * corners, y = ray.frame[1] * corners;
    vec3 sides = x.yzx * y.zxy - y.yzx * x.zxy;
    float area = sides.x + sides.y + sides.z;
    sides *= area < 0.0 ? -1.0 : 1.0;
    float slack = 2e-7 * (max3(abs(ray.origin)) + max3(max(max(abs(corners[0]), abs(corners[1])), abs(corners[2]))));
    bool within = all(greaterThanEqual(sides, -slack * (abs(x.yzx - x.zxy) + abs(y.yzx - y.zxy))));
    bool beside = min(min(max3(x), max3(-x)), min(max3(y), max3(-y))) < -slack; // a sliver's edges meet far off
    vec3 weights = max(sides, 0.0);
    float total = weights.x + weights.y + weights.z;
    weights /= max(total, 1e-37);
    return vec4(weights.yz, within && !beside && total > 0.0 ? dot(ray.frame[2] * corners, weights) : ENDLESS, area);
}

const uint LEAF = 0x80000000u, LEAVE_MESH = 0xFFFFFFFEu, DONE = 0xFFFFFFFFu;

// `ray.far` becomes the distance of the hit.
Hit trace(inout Ray ray, const int purpose, inout vec3 passed) {
    Hit nearest = Hit(MISSED, 0u, vec2(0.0));
    LocalRay local = LocalRay(ray.origin, reciprocal(ray.direction), mat3(1.0));
    vec3 world_per_step = local.per_step;
    uint stack[64], link = ray_scene.root, item = MISSED, flags = 0u;
    int depth = 1;
    stack[0] = DONE;
    while (link != DONE) {
        while (link < LEAF) {
            uvec4 left = words_at(link), right = words_at(link + 2u);
            float to_left = entry(local, ray.near, ray.far, left, words_at(link + 1u));
            float to_right = entry(local, ray.near, ray.far, right, words_at(link + 3u));
            link = to_left <= to_right ? left.w : right.w;
            if (max(to_left, to_right) < ENDLESS) stack[depth++] = to_left <= to_right ? right.w : left.w;
            if (min(to_left, to_right) == ENDLESS) link = stack[--depth];
        }
        if (link == DONE) break;
        uint leaf = link & ~LEAF, next = DONE;
        if (link == LEAVE_MESH) {
            item = MISSED;
            local.origin = ray.origin;
            local.per_step = world_per_step;
        } else if (item == MISSED) {
            uvec4 header = words_at(leaf + HEADER);
            if ((header.y & ray.ignores) == 0u && (header.zw & ray.layers) != uvec2(0u)) {
                item = leaf;
                flags = header.y;
                local = into_mesh(ray, matrix_at(leaf + TO_MESH));
                stack[depth++] = LEAVE_MESH;
                next = header.x;
            }
        } else {
            vec4 found = crossing(local, leaf);
            Hit hit = Hit(item, leaf, found.xy);
            if (found.z >= ray.near && found.z < ray.far && stops(ray, purpose, hit, flags, found.w, passed)) {
                nearest = hit;
                ray.far = found.z;
                if (purpose == SHADOW) break;
            }
        }
        link = next != DONE ? next : stack[--depth];
    }
    return nearest;
}

Hit nearest_hit(inout Ray ray, const int purpose) {
    vec3 unused = vec3(1.0);
    return trace(ray, purpose, unused);
}

vec3 transmittance(Ray ray) {
    vec3 passed = vec3(1.0);
    return trace(ray, SHADOW, passed).item == MISSED ? passed : vec3(0.0);
}
