// Choosing one light for a point, by resampling (Talbot and others, 2005). The sky, the suns, the lamps and the emitters
// each keep one of their candidates, as often as it would light the point if nothing were in the way. Those get shadow
// rays, and one of what gets through is kept in turn. So a sun that is shut out takes no samples from a lamp.
#include "luminance.glsl"
#include "rays/traversal.glsl"
#include "rays/materials.glsl"
#include "tracing/path.glsl"
#include "tracing/sampling.glsl"
#include "tracing/sky.glsl"
#if defined(SUNS) || defined(LAMPS)
#include "light_table.glsl"
#endif

const int MOST_LAMP_CANDIDATES = 32, EMITTER_CANDIDATES = 2;

struct LightSample {
    vec3 direction;
    float distance; // 0 for an ambient volume, which nothing blocks
    vec3 light;     // radiance over density
    float pdf;      // 0 if no path can meet the light by chance
};

struct Reservoir {
    LightSample kept;
    float weight, total, u;
    vec3 normal;
    bool is_glass; // so lamps light it from behind
    bool catches;  // it only measures a shadow, and no path goes on from it
};

void offer(inout Reservoir r, LightSample candidate) {
    float cosine = dot(candidate.direction, r.normal);
    if (r.is_glass && candidate.pdf == 0.0) cosine = abs(cosine);
#ifdef NORMAL_MAPS
    cosine = max(cosine, 0.2 * sign(cosine));
#endif
    float weight = luminance(candidate.light) * cosine * (r.catches ? 1.0 : mis_weight(candidate.pdf, cosine / PI));
    if (!(weight > 0.0)) return;
    r.total += weight;
    float share = weight / r.total;
    if (r.u < share) {
        r.kept = candidate;
        r.weight = weight;
    }
    r.u = min(r.u < share ? r.u / share : (r.u - share) / (1.0 - share), 0.9999999);
}

#ifdef EMITTERS
// Among texels whose fourth words are running sums, the address of the first past `u`.
uint search(uint first, uint count, float u) {
    for (; count > 1u; count -= count >> 1) {
        if (floats_at(first + (count >> 1) - 1u).w <= u) first += count >> 1;
    }
    return first;
}

// The share of its mesh's area before a triangle, and its own.
vec2 area_shares(uint first, uint triangle) {
    float before = triangle > first ? floats_at(triangle - 1u).w : 0.0;
    return vec2(before, floats_at(triangle).w - before);
}

// The density over directions with which a point of an emitter is offered.
float emitter_pdf(Hit hit, Point at, vec3 direction, float distance) {
    float share = floats_at(hit.item + FACTORS).z * area_shares(words_at(hit.item + MESH).x, hit.triangle).y;
    return share * square(distance) / max(at.area * abs(dot(direction, at.flat_normal)), 1e-30);
}

LightSample sample_emitter(vec3 position, float choice, vec2 u) {
    uint item = words_at(search(ray_scene.first_emitter, ray_scene.emitters, choice)).x;
    uvec4 header = words_at(item + HEADER), mesh = words_at(item + MESH);
    uint triangle = search(mesh.x, mesh.y, u.x);
    vec2 shares = area_shares(mesh.x, triangle);
    Hit hit = Hit(item, triangle, sqrt(saturate((u.x - shares.x) / shares.y)) * vec2(u.y, 1.0 - u.y));
    Point at = point_at(hit);
    vec3 to_light = leaving(at, position - at.position) - position, direction = unit(to_light);
    vec3 light = floats_at(mesh.w + EMITTED).rgb;
#ifdef EMISSIVE_MAPS
    light *= map_at(hit, mesh, EMITTED_MAP).rgb;
#endif
#ifdef SEE_THROUGH
    if ((header.y & (MASKED | BLENDED)) != 0u) {
        float alpha = base_color_at(hit, mesh).a;
        light *= (header.y & MASKED) != 0u ? step(floats_at(mesh.w + OPTICS).x, alpha) : saturate(alpha);
    }
#endif
    bool is_culled = (header.y & (dot(direction, at.flat_normal) < 0.0 ? CULLS_FRONT : CULLS_BACK)) != 0u;
    float pdf = emitter_pdf(hit, at, direction, length(to_light));
    bool shines = !is_culled && ((header.z | header.w) & tile.layers) != 0u && pdf > 0.0;
    return LightSample(direction, length(to_light), shines ? light / pdf : vec3(0.0), pdf);
}
#endif

#if defined(SUNS) || defined(LAMPS)
// `around` is a direction with the density cos / pi.
LightSample sample_lamp(int lamp, vec3 position, uint layers, vec3 normal, vec3 around) {
    vec4 place = light_field(lamp, PLACE), color = light_field(lamp, COLOR);
    int kind = int(color.w) & 7;
    vec3 to_light = place.xyz - (position - tile.eye);
    color.rgb *= float((uint(color.w) >> 3 & layers) != 0u);
    if (kind == AMBIENT_SPHERE || kind == AMBIENT_BOX) {
        float inside = float(is_inside_volume(lamp, kind, to_light));
        return LightSample(around, 0.0, color.rgb * inside * PI / max(dot(around, normal), 1e-4), 0.0);
    }
    if (kind == DIRECTIONAL) return LightSample(light_field(lamp, AXES + 2).xyz, ENDLESS, color.rgb, 0.0);
    vec3 direction;
    float lit = falloff(lamp, place.w, to_light, direction);
    return LightSample(direction, length(to_light), color.rgb * lit, 0.0);
}
#endif

// What is not aimed at, and is left for paths to find by chance.
void offer_rest_of_sky(inout Reservoir r, Path path) {
    vec2 u = random(path, FOR_DIRECTION);
    for (float nth = 0.0; nth < 4.0; nth++) {
        vec3 local = cosine_direction(fract(u + vec2(0.25, 0.618) * nth)), direction = basis_around(r.normal) * local;
        vec3 light = environment.ambient;
#ifndef SKY_IS_BACKDROP
        vec4 sky = sky_at(direction);
        if (sky.a == 0.0) light += sky.rgb;
#endif
        offer(r, LightSample(direction, ENDLESS, 0.25 * light * PI / max(local.z, 1e-4), 1.0));
    }
}

// Near the edge of the light, a smooth mesh would show its facets' shadows. This is the way up to the curved surface
// that its normals stand for (Hanika, 2021).
vec3 terminator_lift(Point p, Hit hit, float side, vec3 direction) {
    vec3 weights = corner_weights(hit), lift = vec3(0.0);
    for (int nth = 0; nth < 3; nth++) {
        lift += weights[nth] * side * p.normals[nth] * max(dot(p.corners[nth] - p.position, side * p.normals[nth]), 0.0);
    }
    return lift * saturate(1.0 - 4.0 * dot(direction, side * p.flat_normal));
}

// `casters_only`: what is set to cast no shadow lets the light by.
vec3 unblocked_share(Point p, Hit hit, float side, LightSample chosen, bool casters_only) {
    vec3 lift = terminator_lift(p, hit, side, chosen.direction), origin = leaving(p, chosen.direction) + lift;
    uvec2 layers = uvec2(casters_only ? 0u : tile.layers, tile.layers);
    Ray ray = Ray(origin, chosen.direction, 0.0, ENDLESS, layers, RASTERIZED, false);
    if (chosen.distance < ENDLESS) {
        ray.direction = chosen.direction * chosen.distance - (origin - p.position);
        ray.far = 0.9999;
    }
    return transmittance(ray);
}

// Its light stands for all that was offered.
LightSample chosen_from(Reservoir r) {
    r.kept.light *= r.total / r.weight;
    return r.kept;
}

#if defined(SUNS) || defined(LAMPS)
Reservoir offer_lamps(Reservoir r, int first, int end, Point p, uint layers, vec2 u, float choice) {
    vec3 around = basis_around(r.normal) * cosine_direction(u);
    int stride = (end - first + MOST_LAMP_CANDIDATES - 1) / MOST_LAMP_CANDIDATES;
    for (int lamp = first + int(choice * float(stride)); lamp < end; lamp += stride) {
        LightSample candidate = sample_lamp(lamp, p.position, layers, r.normal, around);
        candidate.light *= float(stride);
        offer(r, candidate);
    }
    return r;
}
#endif

// `shadow` is the share of the light that is blocked.
LightSample sample_lights(Path path, Hit hit, Point p, out float shadow) {
    uvec4 header = words_at(hit.item + HEADER);
    float side = dot(path.direction, p.flat_normal) > 0.0 ? -1.0 : 1.0;
    vec2 u = random(path, FOR_LIGHT_POINT), choices = random(path, FOR_LIGHT);
    // After a reflection or frosted glass, the lamps behind more glass have been counted by that surface's shadow ray.
    uint seen_as = has(path, UNREFLECTED) ? header.y : 0u;
    bool is_glass = (seen_as & GLASS) != 0u && has(path, SHARP), catches = (seen_as & CATCHER) != 0u;
    LightSample none = LightSample(vec3(0.0), 0.0, vec3(0.0), 0.0);
    Reservoir empty = Reservoir(none, 1.0, 0.0, choices.x, side * p.normal, is_glass, catches), kinds[4];
    int count = 0;
#if defined(SAMPLES_SKY) || defined(CATCHERS)
    kinds[count] = empty;
#ifdef SAMPLES_SKY
    vec3 to_sky = sample_sky(u);
    vec4 sky = sky_at(to_sky);
    offer(kinds[count], LightSample(to_sky, ENDLESS, sky.a > 0.0 ? sky.rgb / sky.a : vec3(0.0), sky.a));
#endif
#ifdef CATCHERS
    if (empty.catches) offer_rest_of_sky(kinds[count], path);
#endif
    count++;
#endif
#ifdef SUNS
    kinds[count++] = offer_lamps(empty, 0, tile.suns, p, header.z | header.w, u, choices.y);
#endif
#ifdef LAMPS
    kinds[count++] = offer_lamps(empty, tile.suns, tile.lights, p, header.z | header.w, u, choices.y);
#endif
#ifdef EMITTERS
    kinds[count] = empty;
    for (int nth = 0; nth < EMITTER_CANDIDATES; nth++) {
        float turn = float(nth) / float(EMITTER_CANDIDATES);
        LightSample candidate = sample_emitter(p.position, fract(choices.y + turn), fract(u + turn));
        candidate.light /= float(EMITTER_CANDIDATES);
        offer(kinds[count], candidate);
    }
    count++;
#endif

    Reservoir arriving = empty;
    arriving.u = random(path, FOR_KIND).x;
    float unblocked = 0.0;
    for (int nth = 0; nth < count; nth++) {
        LightSample chosen = chosen_from(kinds[nth]);
        if (chosen.distance > 0.0) chosen.light *= unblocked_share(p, hit, side, chosen, empty.catches || chosen.pdf == 0.0);
        offer(arriving, chosen);
        unblocked += kinds[nth].total;
    }
    shadow = saturate((unblocked - arriving.total) / max(unblocked, 1e-30) - 1e-5);
    return chosen_from(arriving);
}
