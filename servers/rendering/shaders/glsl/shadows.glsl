// Looking up shadow maps. See `passes/shadow_atlas.py`.

// How many texels a filter of so many taps a side reaches from its middle.
float filter_reach(int taps) { return 0.5 * float(taps + 1); }

// Beside a map there are no casters. See `world/casters.py`.
bool is_within(vec2 place, float reach) { return max(abs(place.x), abs(place.y)) < reach; }

// Bilinear comparisons, a texel apart; two a side make a tent filter. `place` is in texels from the map's middle.
// `width` is a texel's in the texture, which a software rasteriser reads sooner than it works it out.
float filtered_shadow(
    sampler2DArrayShadow maps, const bool stacked, const int taps, float width, vec2 place, float number, float depth
) {
    vec2 texel = vec2(width), uv = place * width + 0.5;
    float layer = number, lit = 0.0;
    if (stacked) {
        vec2 size = vec2(textureSize(maps, 0).xy);
        texel.y = 1.0 / size.y;
        layer = floor((number + 0.5) * size.x * texel.y);
        float middle = 0.5 * size.x, inside = middle - filter_reach(taps);
        uv.y = (clamp(place.y, -inside, inside) + (number * size.x - layer * size.y) + middle) * texel.y;
    }
    if (taps == 0) return texture(maps, vec4((floor(uv / texel) + 0.5) * texel, layer, depth)); // one texel, unfiltered
    for (int tap = 0; tap < taps * taps; tap++) {
        vec2 offset = vec2(tap / taps, tap % taps) - 0.5 * float(taps - 1);
        lit += texture(maps, vec4(uv + offset * texel, layer, depth));
    }
    return lit / float(taps * taps);
}

// The triangle's own normal, for a smoothed one says nothing of how its depths slope. It is turned only for light
// from behind: a facet just past the edge of the light steps outwards, as its lit neighbour does.
vec3 lit_side(Shading at, vec3 to_light) {
    bool is_behind = dot(at.flat_normal, to_light) < 0.0 && dot(at.geometric_normal, to_light) < 0.0;
    return is_behind ? -at.flat_normal : at.flat_normal;
}

// A step off the surface, in texels, that takes it clear of its own depths under the whole filter.
// The arguments are in the map's frame, where the filter's taps spread along x and y.
vec3 clearance(vec3 normal, vec3 to_light, int taps) {
    return 1.2 * filter_reach(taps) * length(normal.xy) * normal + 0.5 * to_light;
}

#ifdef CASCADES
TEXTURE(sampler2DArrayShadow, sun_maps);

struct SunShadow {
    vec3 right;
    float reach; // of each map from its middle, in texels
    vec3 down;
    float texel; // its width in the texture
    vec3 to_light;
    vec4 depths;      // scale, offset, bias, and one over the distance where shadows end
    vec4 cascades[4]; // centre, texels in a unit of length, and the map's number; the finest first
};

#ifdef SUN_SHADOWS_PER_VIEW
UNIFORMS(SunShadows) { SunShadow each[128]; } sun_shadows;
#define SUN_SHADOW(nth) sun_shadows.each[FRAGMENT_VIEW * SUN_SHADOWS_PER_VIEW + nth]
const bool SUN_MAPS_ARE_STACKED = true;
#else
UNIFORMS(SunShadows) { SunShadow each[9]; } sun_shadows;
#define SUN_SHADOW(nth) sun_shadows.each[nth]
const bool SUN_MAPS_ARE_STACKED = false;
#endif

float sun_shadow(int sun, Shading at) {
    mat3 axes = mat3(SUN_SHADOW(sun).right, SUN_SHADOW(sun).down, SUN_SHADOW(sun).to_light);
    vec3 position = about_first_camera(at.position) * axes;
    vec4 depths = SUN_SHADOW(sun).depths, cascade = SUN_SHADOW(sun).cascades[CASCADES - 1];
    float reach = SUN_SHADOW(sun).reach;
    for (int finer = CASCADES - 2; finer >= 0; finer--) {
        vec4 other = SUN_SHADOW(sun).cascades[finer];
        if (is_within((position.xy - other.xy) * other.z, reach - (8.0 / 3.0) * filter_reach(SUN_TAPS))) cascade = other;
    }
    position += clearance(lit_side(at, axes[2]) * axes, vec3(0.0, 0.0, 1.0), SUN_TAPS) * (depths.z / max(cascade.z, 1e-30));
    vec2 place = (position.xy - cascade.xy) * cascade.z;
    float depth = max(position.z * depths.x + depths.y, 0.0);
    float lit = filtered_shadow(sun_maps, SUN_MAPS_ARE_STACKED, SUN_TAPS, SUN_SHADOW(sun).texel, place, cascade.w, depth);
    if (!is_within(place, reach - filter_reach(SUN_TAPS))) return 1.0;
    return mix(lit, 1.0, saturate(10.0 * view_depth() * depths.w - 9.0));
}
#endif

#ifdef LAMP_TAPS
TEXTURE(sampler2DArrayShadow, lamp_maps);

#ifdef STACKED_LAMP_MAPS
const bool LAMP_MAPS_ARE_STACKED = true;
#else
const bool LAMP_MAPS_ARE_STACKED = false;
#endif

// `lens` is the first map's number, the focal length (negative for a cube of six maps), the bias and the near plane.
float local_shadow(vec4 lens, mat3 axes, vec3 to_light, Shading at) {
    vec3 p = -to_light * axes, n = lit_side(at, to_light) * axes;
    float number = lens.x, reach = 0.5 * float(textureSize(lamp_maps, 0).x), focal = abs(lens.y) * reach;
    if (lens.y < 0.0) {
        vec3 size = abs(p);
        int major = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        p = major == 0 ? p.yzx : major == 1 ? p.zxy : p;
        n = major == 0 ? n.yzx : major == 1 ? n.zxy : n;
        number += float(2 * major) + (p.z > 0.0 ? 1.0 : 0.0);
    }
    p += clearance(n, -unit(p), LAMP_TAPS) * lens.z * abs(p.z) / focal;
    float depth = max(abs(p.z), lens.w);
    vec2 place = vec2(p.x, -p.y) * focal / depth;
    float lit = filtered_shadow(lamp_maps, LAMP_MAPS_ARE_STACKED, LAMP_TAPS, 0.5 / reach, place, number, lens.w / depth);
    return lens.y < 0.0 || is_within(place, reach - filter_reach(LAMP_TAPS)) ? lit : 1.0;
}
#endif
