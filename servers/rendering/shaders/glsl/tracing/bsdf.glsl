// Sampling the reflection model of `brdf.glsl`.
#include "brdf.glsl"
#include "brdf_table.glsl"
#include "tracing/sampling.glsl"

const int DIFFUSE = 0, GLOSSY = 1, COATED = 2, REFRACTED = 3;

struct Lobes {
    vec4 chances;      // of each of the four being sampled
    vec3 albedo;       // of them all
    vec3 transmitted;  // of the last
    float under_sheen;
    mat3 frame;        // along the grain, across it, and the normal
    vec2 alpha;
};

float coat_alpha(Surface s) { return square(max(s.clearcoat_roughness, MIN_ROUGHNESS)); }

// What the glossy lobe reflects, for each unit of `f0` and of `f90`.
vec2 glossy_albedos(Surface s, Shading at) {
#ifdef ANISOTROPY
    // The table knows no grain, so this sums over a lattice of the visible facets.
    const float FACETS = 34.0;
    vec3 v = at.to_eye * grain_frame(s), stretch = vec3(grain_alpha(s, at), 1.0);
    vec2 sum = vec2(0.0);
    for (float nth = 0.5; nth < FACETS; nth++) {
        vec3 h = visible_facet(stretch.xy, v, vec2(21.0, 1.0) * nth / FACETS), l = reflect(-v, h);
        float above = max(l.z, 0.0), grazing = pow5(1.0 - saturate(dot(v, h)));
        float unmasked = above * (length(v * stretch) + at.n_v) / (above * length(v * stretch) + at.n_v * length(l * stretch));
        sum += unmasked * vec2(1.0 - grazing, grazing);
    }
    return sum / FACETS;
#else
    return lobe_albedos(at.n_v, s.roughness).xy;
#endif
}

// Also makes `at` keep energy, as the rasteriser's light from the sky does. A metal gets back what its facets would
// reflect again (Turquin, 2019), and a dielectric's body gets exactly what its surface does not reflect.
Lobes weigh_lobes(Surface s, inout Shading at, bool is_seen) {
    vec2 single = glossy_albedos(s, at);
    vec3 again = min(s.albedo, 1.0) * s.metallic * (1.0 - s.iridescence) * (1.0 / (single.x + single.y) - 1.0);
    at.f0 += again * s.albedo;
    at.f90 += again;
    at.lost0 = at.lost90 = dot(vec2(at.lost0, at.lost90), single);

    Lobes lobes;
    vec3 sheen = vec3(0.0);
#ifdef SHEEN
    sheen = s.sheen_color * lobe_albedos(at.n_v, s.sheen_roughness).z;
#endif
    lobes.under_sheen = 1.0 - max3(sheen);
    float under = lobes.under_sheen * (1.0 - at.coat);
    vec3 body = s.albedo * ((1.0 - s.metallic) * (1.0 - at.lost0) * under), glossy = (at.f0 * single.x + at.f90 * single.y) * under;
    vec3 diffuse = body * (1.0 - s.transmission) + sheen * (1.0 - at.coat);
    lobes.transmitted = body * s.transmission;
    lobes.albedo = diffuse + glossy + at.coat + lobes.transmitted;
    vec4 shares = vec4(max3(diffuse), max3(glossy), at.coat, max3(lobes.transmitted));
    // A faint mirror image can be the brightest thing that the eye sees in a surface.
    if (is_seen) shares.yz += 4.0 * min(shares.yz, 0.05) * (1.0 - vec2(s.roughness, s.clearcoat_roughness));
    lobes.chances = shares / max(dot(shares, vec4(1.0)), 1e-30);

    lobes.frame = basis_around(s.normal);
    lobes.alpha = vec2(at.alpha);
#ifdef ANISOTROPY
    lobes.frame = grain_frame(s);
    lobes.alpha = grain_alpha(s, at);
#endif
    return lobes;
}

// The density of reflected directions. With the light along the normal, GGX's lobe is that of its visible facets.
float reflection_pdf(Surface s, Shading at, Lobes lobes, vec3 l) {
    vec3 h = unit(at.to_eye + l);
#ifdef ANISOTROPY
    vec3 v = at.to_eye * lobes.frame;
    float glossy = anisotropic_ggx(lobes.alpha, vec3(v.xy, at.n_v), vec3(0.0, 0.0, 1.0), h * lobes.frame + 1e-6);
#else
    float glossy = ggx(at.alpha, at.n_v, 1.0, saturate(dot(s.normal, h)));
#endif
    float pdf = lobes.chances[DIFFUSE] * saturate(dot(s.normal, l)) / PI + lobes.chances[GLOSSY] * glossy;
#ifdef CLEARCOAT
    vec2 cosines = clamp(s.clearcoat_normal * mat2x3(at.to_eye, h), vec2(1e-4, 0.0), vec2(1.0));
    pdf += lobes.chances[COATED] * ggx(coat_alpha(s), cosines.x, 1.0, cosines.y);
#endif
    return pdf;
}

int choose_lobe(Lobes lobes, float u) {
    vec4 c = lobes.chances;
    return u < c.w ? REFRACTED : u < c.w + c.z ? COATED : u < c.w + c.z + c.y ? GLOSSY : DIFFUSE;
}

vec3 facet_towards(vec3 to_eye, mat3 frame, vec2 alpha, vec2 u) { return frame * visible_facet(alpha, to_eye * frame, u); }

// A thin wall passes light as its mirror image would be reflected.
vec3 through_wall(Surface s, vec3 direction, float roughness, vec2 u) {
    vec3 facet = facet_towards(-direction, basis_around(s.normal), vec2(square(roughness) * blur_by_ior(s.ior) + 1e-7), u);
    vec3 mirrored = reflect(direction, facet);
    return dot(mirrored, s.normal) > 0.0 ? reflect(mirrored, s.normal) : direction;
}

// Into a solid or out of it, by the ratio of the indices. On the way out, light may be reflected back inside.
vec3 through_boundary(Surface s, vec3 direction, float roughness, float ratio, bool leaves, vec2 u, float choice) {
    vec3 facet = facet_towards(-direction, basis_around(s.normal), vec2(square(roughness) + 1e-7), u);
    vec3 refracted = refract(direction, facet, ratio);
    float reflected = leaves ? mix(max3(s.reflectance), 1.0, pow5(1.0 - saturate(-dot(refracted, facet)))) * s.specular : 0.0;
    return refracted == vec3(0.0) || choice < reflected ? reflect(direction, facet) : refracted;
}
