// Exponential fog that thins above a height.
#include "environment.glsl"

// The share of a point's light that fog replaces, at the end of a ray. Its origin is relative to an eye at this height.
float fog_cover(float height, vec3 origin, vec3 ray) {
    float rise = RISE(ray), start = height + RISE(origin) - environment.fog_height, end = start + rise;
    float low = max(min(start, end), 0.0), high = max(max(start, end), 0.0);
    float share_above = low > 0.0 ? 1.0 : saturate(high / max(abs(rise), 1e-20));
    float thinning = environment.fog_height_falloff * (high - low);
    float mean_above = exp(-environment.fog_height_falloff * low)
                     * (thinning < 1e-2 ? 1.0 - 0.5 * thinning : (1.0 - exp(-thinning)) / thinning);
    return 1.0 - exp(-environment.fog_density * length(ray) * mix(1.0, mean_above, share_above));
}
