// Finding what a ray hits, in two levels of bounding volume hierarchies: our own, or the device's.
#include "rays/scene.glsl"
#ifdef SEE_THROUGH
#include "rays/materials.glsl"
#endif

UNIFORMS(RayScene) {
    uint root;
    uint first_item;
    uint items;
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

// One with NaN in it would meet every box.
bool has_length(Ray ray) {
    return ray.near < ray.far && dot(abs(ray.direction), vec3(1.0)) > 0.0 && dot(abs(ray.origin), vec3(1.0)) < ENDLESS;
}

// Of two at one distance the first in the table wins, in whatever order they are found. MISSED is -1, and keeps a tie.
bool is_nearer(Ray ray, float distance, Hit hit, Hit nearest) {
    bool is_first = hit.item == nearest.item ? hit.triangle < nearest.triangle : int(hit.item) < int(nearest.item);
    return distance >= ray.near && (distance < ray.far || distance == ray.far && is_first);
}

bool can_meet(Ray ray, uint flags, uvec2 layers) { return (flags & ray.ignores) == 0u && (layers & ray.layers) != uvec2(0u); }

// `cosine` is negative at a triangle's front.
bool is_culled(Ray ray, uint flags, float cosine) { return ray.culls && (flags & (cosine < 0.0 ? CULLS_FRONT : CULLS_BACK)) != 0u; }

bool is_opaque(const int purpose, uint flags) {
#ifdef SEE_THROUGH
    return (flags & (purpose == SHADOW ? MASKED | BLENDED | GLASS : MASKED | BLENDED)) == 0u;
#else
    return true;
#endif
}

// What a shadow ray has crossed, in whatever order.
struct Passed {
    vec3 share;         // that the surfaces let by
    vec3 optical_depth; // of the solids: each adds its distance on the way out, and takes that off on the way in
};

const Passed NOTHING_PASSED = Passed(vec3(1.0), vec3(0.0));

#ifdef TINTS_SHADOWS
// Light crosses glass unbent, or no lamp could be aimed at through it. A solid's colour counts where the light enters.
vec3 through_glass(Ray ray, Hit hit, uvec4 mesh, vec3 color, bool light_leaves) {
    vec4 optics = floats_at(mesh.w + OPTICS);
    float clear = optics.y, metallic = floats_at(hit.item + FACTORS).x;
#ifdef GLASS_MAPS
    clear *= data_at(hit, mesh, TRANSMISSION_SHARES).r;
    metallic *= data_at(hit, mesh, METALLIC_SHARES).b;
#endif
    float aslant = 1.0 - abs(dot(point_at(hit).normal, direction_of(ray.direction)));
    float reflected = mix(optics.z, optics.w, square(square(aslant)) * aslant);
    return (light_leaves ? vec3(sign(clear)) : color * clear * (1.0 - metallic)) * (1.0 - reflected);
}
#endif

#ifdef SEE_THROUGH
// Whether a triangle that is not opaque stops a ray.
bool stops(const int purpose, Ray ray, Hit hit, uint flags, float distance, float cosine, inout Passed passed) {
    uvec4 mesh = words_at(hit.item + MESH);
    vec4 color = base_color_at(hit, mesh);
    if ((flags & (purpose == LABEL ? MASKED | BLENDED : MASKED)) != 0u && color.a < floats_at(mesh.w + OPTICS).x) return false;
    if (purpose != SHADOW) return (flags & BLENDED) == 0u || color.a > 0.0;
    vec3 through = vec3(0.0);
    float cover = (flags & BLENDED) == 0u ? 1.0 : saturate(color.a);
#ifdef TINTS_SHADOWS
    through = through_glass(ray, hit, mesh, color.rgb, (flags & SOLID_GLASS) != 0u && cosine < 0.0);
    passed.optical_depth += floats_at(mesh.w + ABSORBED).rgb * (sign(cosine) * distance * length(ray.direction));
#endif
    passed.share *= mix(vec3(1.0), through, cover);
    return max3(passed.share) < 1e-4;
}
#endif

#ifdef RAY_QUERIES
#include "rays/query.glsl"
#else
#include "rays/hierarchy.glsl"
#endif

Hit nearest_hit(inout Ray ray, const int purpose) {
    Passed unused = NOTHING_PASSED;
    return trace(ray, purpose, unused);
}

vec3 transmittance(Ray ray) {
    Passed passed = NOTHING_PASSED;
    if (trace(ray, SHADOW, passed).item != MISSED) return vec3(0.0);
    return passed.share * exp(-max(passed.optical_depth, 0.0));
}
