// Looking up shadow maps. See `passes/shadows.py`.

// Four bilinear comparisons make a tent filter, three texels wide.
float filtered_shadow(sampler2DArrayShadow maps, float size, vec2 uv, float layer, float depth) {
    vec2 low = uv - 0.5 / size, high = uv + 0.5 / size;
    return 0.25 * (texture(maps, vec4(low, layer, depth)) + texture(maps, vec4(low.x, high.y, layer, depth))
                 + texture(maps, vec4(high.x, low.y, layer, depth)) + texture(maps, vec4(high, layer, depth)));
}

// The triangle's own normal, for a smoothed one says nothing of how its depths slope. It is turned only for light
// from behind: a facet just past the edge of the light steps outwards, as its lit neighbour does.
vec3 lit_side(Shading at, vec3 to_light) {
    bool is_behind = dot(at.flat_normal, to_light) < 0.0 && dot(at.geometric_normal, to_light) < 0.0;
    return is_behind ? -at.flat_normal : at.flat_normal;
}

// A step off the surface, in texels, that takes it clear of its own depths under the whole filter.
// The arguments are in the map's frame, where the filter's taps spread along x and y.
vec3 clearance(vec3 normal, vec3 to_light) { return 1.8 * length(normal.xy) * normal + 0.5 * to_light; }

#ifdef CASCADES
TEXTURE(sampler2DArrayShadow, sun_maps);
UNIFORMS(SunShadows) {
    mat3 axes[5];      // to the maps' u and v, and towards the light
    vec4 depths[5];    // scale, offset, bias, and one over the distance where shadows end
    vec4 cascades[20]; // centre, one over the width, layer; four for each light, the finest first
} sun_shadows;

float sun_shadow(int sun, Shading at) {
    vec3 position = sun_shadows.axes[sun] * about_first_eye(at.position);
    vec4 depths = sun_shadows.depths[sun], cascade = sun_shadows.cascades[4 * sun + CASCADES - 1];
    for (int finer = CASCADES - 2; finer >= 0; finer--) {
        vec4 other = sun_shadows.cascades[4 * sun + finer];
        vec2 place = abs(position.xy - other.xy) * other.z;
        if (max(place.x, place.y) < 0.5 - 4.0 / SUN_MAP_SIZE) cascade = other;
    }
    vec3 normal = sun_shadows.axes[sun] * lit_side(at, transpose(sun_shadows.axes[sun])[2]);
    position += clearance(normal, vec3(0.0, 0.0, 1.0)) * depths.z / (cascade.z * SUN_MAP_SIZE);
    vec2 uv = (position.xy - cascade.xy) * cascade.z + 0.5;
    float lit = filtered_shadow(sun_maps, SUN_MAP_SIZE, uv, cascade.w, position.z * depths.x + depths.y);
    return mix(lit, 1.0, saturate(10.0 * view_depth() * depths.w - 9.0));
}
#endif

#ifdef LOCAL_MAP_SIZE
TEXTURE(sampler2DArrayShadow, local_maps);

// `lens` is the first layer, the focal length (negative for a cube of six maps), the bias and the near plane.
float local_shadow(vec4 lens, mat3 axes, vec3 to_light, Shading at) {
    vec3 p = -to_light * axes, n = lit_side(at, to_light) * axes;
    float layer = lens.x, focal = abs(lens.y);
    if (lens.y < 0.0) {
        vec3 size = abs(p);
        int major = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        p = major == 0 ? p.yzx : major == 1 ? p.zxy : p;
        n = major == 0 ? n.yzx : major == 1 ? n.zxy : n;
        layer += float(2 * major) + (p.z > 0.0 ? 1.0 : 0.0);
    }
    p += clearance(n, -unit(p)) * lens.z * 2.0 * abs(p.z) / (focal * LOCAL_MAP_SIZE);
    float depth = max(abs(p.z), lens.w);
    vec2 uv = vec2(p.x, -p.y) * 0.5 * focal / depth + 0.5;
    return filtered_shadow(local_maps, LOCAL_MAP_SIZE, uv, layer, lens.w / depth);
}
#endif
