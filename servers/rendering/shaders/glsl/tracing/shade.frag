// The second half of a step, for the paths that have met one material: adds the light there, and picks the next ray.
#include "tracing/hit.glsl"
#include "rays/materials.glsl"
#include "tracing/fragment.glsl"
#include "surface.glsl"
#include "standard_surface.glsl"
#include "tracing/bsdf.glsl"

const float MIRROR_ROUGHNESS = 0.08; // below it, the denoiser is guided by what a mirror or glass shows
const float ROUGH = 0.3;             // a bounce that is rougher ends a mirror image
const float ROULETTE = 3.0;          // a path is sure to go on while its throughput is above one over this

// A normal that the eye is in front of, as a smoothed or mapped one may not be.
vec3 facing_eye(vec3 normal) { return unit(normal + eye_direction * max(0.01 - dot(normal, eye_direction), 0.0)); }

// Such a normal can also send a ray to the wrong side of its triangle. Turning that back loses no light.
vec3 on_side(vec3 direction, vec3 normal) { return unit(direction - 2.0 * min(dot(direction, normal), 0.0) * normal); }

void go_on(inout Path path, vec3 direction, float distance) {
    path.origin = leaving(point, direction);
    path.direction = direction;
    path.travelled += distance;
}

#ifdef TRANSMISSION
// Shadow rays cross glass too, so the path keeps the density of its last reflection, to be weighed against theirs.
void transmit(inout Path path, Surface s, float roughness, float distance, float choice) {
    vec2 u = random(path, FOR_DIRECTION);
#ifdef VOLUME
    float ior = s.ior;
#ifdef DISPERSION
    if (has(path, SHARP)) {
        // The path goes on in one colour, if it has not chosen one before.
        vec3 shares = path.throughput / dot(path.throughput, vec3(1.0));
        float pick = random(path, FOR_ALPHA).y;
        int channel = pick < shares.r ? 0 : pick < shares.r + shares.g ? 1 : 2;
        path.throughput *= vec3(equal(ivec3(0, 1, 2), ivec3(channel))) / max(shares[channel], 1e-6);
        ior += float(channel - 1) * dispersion_spread(s);
    }
#endif
    bool leaves = hit_side < 0.0;
    vec3 direction = through_boundary(s, path.direction, roughness, leaves ? ior : 1.0 / ior, leaves, u, choice);
    direction = on_side(direction, point.flat_normal * hit_side * sign(dot(direction, s.normal)));
    path.flags &= ~UNBENT;
    bool is_inside = dot(direction, point.flat_normal) < 0.0;
    if (leaves != is_inside) path.medium = is_inside ? hit_material : 0u;
#else
    vec3 direction = on_side(through_wall(s, path.direction, roughness, u), -hit_side * point.flat_normal);
#endif
    if (roughness > ROUGH) path.flags &= ~SHARP;
    go_on(path, direction, distance);
}
#endif

void reflect_path(inout Path path, Surface s, Shading at, Lobes lobes, int lobe) {
    vec2 u = random(path, FOR_DIRECTION);
    vec3 normal = s.normal, facet = facet_towards(at.to_eye, lobes.frame, lobes.alpha, u);
    float roughness = lobe == GLOSSY ? max(s.roughness, s.anisotropy) : 1.0;
#ifdef CLEARCOAT
    if (lobe == COATED) {
        normal = s.clearcoat_normal;
        facet = facet_towards(at.to_eye, basis_around(normal), vec2(coat_alpha(s)), u);
        roughness = s.clearcoat_roughness;
    }
#endif
    vec3 l = lobe == DIFFUSE ? lobes.frame * cosine_direction(u) : reflect(-at.to_eye, facet);
    path.pdf = reflection_pdf(s, at, lobes, l);
    bool goes_on = dot(l, normal) > 0.0 && path.pdf > 0.0;
    path.throughput *= goes_on ? reflect_light(s, at, l, lobes.under_sheen) / path.pdf : vec3(0.0);
    // No lobe is narrower than MIN_ROUGHNESS, but a mirror's rays can be.
    if (roughness < MIN_ROUGHNESS) l = reflect(-at.to_eye, unit(mix(normal, facet, square(roughness / MIN_ROUGHNESS))));
    path.flags &= ~(UNBENT | UNREFLECTED | (roughness > ROUGH ? SHARP : 0u));
    path.travelled = 0.0;
    go_on(path, on_side(l, hit_side * point.flat_normal), 0.0);
}

void scatter(inout Path path, inout Gain gain, Surface s, Arrival arrival, float distance, out vec3 emission) {
    float roughness = s.roughness;
    if (!has(path, SHARP)) {
        s.roughness = max(s.roughness, tile.least_roughness);
        s.clearcoat_roughness = max(s.clearcoat_roughness, tile.least_roughness);
    }
    s.albedo = max(s.albedo, 0.0);
    s.normal = facing_eye(s.normal);
    s.clearcoat_normal = facing_eye(s.clearcoat_normal);
    // A triangle that has no area in the UVs has no tangent, and any grain will do.
    if (dot(s.anisotropy_direction, s.anisotropy_direction) < 1e-6) s.anisotropy_direction = basis_around(s.normal)[0];
    Shading at = begin_shading(s, s.normal, hit_side * point.flat_normal);
    Lobes lobes = weigh_lobes(s, at, has(path, UNGUIDED));
    emission = s.emission * (1.0 - at.coat);
#ifdef VOLUME
    if (hit_side < 0.0 && s.transmission > 0.0) { // it has crossed the inside
        lobes.chances = vec4(0.0, 0.0, 0.0, 1.0);
        lobes.albedo = lobes.transmitted = vec3(1.0);
        arrival.light = vec3(0.0);
    }
#endif
    if (has(path, UNGUIDED) && (roughness >= MIRROR_ROUGHNESS || lobes.chances[DIFFUSE] > 0.3)) {
        gain.albedo = tint_of(path) * lobes.albedo;
        gain.normal = s.normal;
        path.flags &= ~UNGUIDED;
    }
    if (max3(arrival.light) > 0.0) {
        float weight = mis_weight(arrival.light_pdf, reflection_pdf(s, at, lobes, arrival.to_light));
        gain.light += path.throughput * reflect_light(s, at, arrival.to_light, lobes.under_sheen) * arrival.light * weight;
    }

    vec2 u = random(path, FOR_LOBE);
    int lobe = choose_lobe(lobes, u.x);
#ifdef TRANSMISSION
    if (lobe == REFRACTED) {
        path.throughput *= lobes.transmitted / lobes.chances[REFRACTED];
        transmit(path, s, roughness, distance, u.x);
    } else
#endif
    reflect_path(path, s, at, lobes, lobe);

    float survival = path.bounce < 1u || has(path, UNGUIDED) ? 1.0 : saturate(ROULETTE * max3(path.throughput));
    path.throughput *= u.y < survival ? 1.0 / survival : 0.0;
}

void main() {
    Path path = read_path();
    Arrival arrival = read_arrival();
    begin_fragment(arrival.hit, path.direction);
    Surface s = plain_surface(hit_side * point.normal);
    surface(s);
    uint flags = words_at(arrival.hit.item + HEADER).y;
    float distance = length(point.position - path.origin);
    // A path remembers one solid. Past another that lay within it, it knows the outer one only by its far side.
    uint medium = path.medium == 0u && hit_side < 0.0 ? hit_material : path.medium;
    if (medium != 0u) path.throughput *= exp(-floats_at(medium + ABSORBED).rgb * distance);
    Gain gain = NO_GAIN;
    bool is_first = has(path, UNSCATTERED), passes = (flags & BLENDED) != 0u && random(path, FOR_ALPHA).x >= s.alpha;
    // The camera's ray may yet leave its pixel uncovered, so it takes all its fog where it stops.
    float fog = is_first && passes ? 0.0 : fog_along(path, is_first ? -path.travelled : 0.0, distance);
    vec3 veil = path.throughput * fog * environment.fog_color, emission;
    path.throughput *= 1.0 - fog;
    if (passes) {
        gain.light = veil;
        go_on(path, path.direction, distance);
        write_path(path, gain);
        return;
    }

    vec3 reaching = path.throughput;
#ifdef UNLIT
    emission = s.albedo;
    gain.flags = is_first ? EXACT : 0u;
    if (has(path, UNGUIDED) && !is_first) gain.albedo = tint_of(path) * s.albedo;
    path.throughput = vec3(0.0);
#else
    scatter(path, gain, s, arrival, distance, emission);
#endif
    bool is_culled = (flags & (hit_side > 0.0 ? CULLS_FRONT : CULLS_BACK)) != 0u;
    emission = veil + (is_culled ? vec3(0.0) : reaching * emission * arrival.weight);
    if (is_first) gain.emitted = emission;
    else gain.light += emission;
    gain.flags |= is_first ? COVERS : 0u;
    path.flags &= ~UNSCATTERED;
    write_path(path, gain);
}
