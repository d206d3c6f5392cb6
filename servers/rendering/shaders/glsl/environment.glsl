// See `passes/environment.py`.
#include "common.glsl"

UNIFORMS(Environment) {
    vec4 background; // linear, with straight alpha
    vec3 ambient;
    float exposure;
    mat3 to_sky;
    vec3 sky_main_direction;
    float sky_energy;
    vec3 sky_main_irradiance;
    float glow_intensity;
    vec3 fog_color;
    float fog_density;
    float fog_height;
    float fog_height_falloff;
    float fog_sky_affect;
    float glow_threshold;
    float occlusion_radius;
    float occlusion_intensity;
} environment;

// The share of a point's light that fog replaces, at the end of a ray that starts at this height.
float fog_cover(float height, vec3 ray) {
    float start = height - environment.fog_height, end = start + ray.y;
    float low = max(min(start, end), 0.0), high = max(max(start, end), 0.0);
    float share_above = low > 0.0 ? 1.0 : saturate(high / max(abs(ray.y), 1e-20));
    float thinning = environment.fog_height_falloff * (high - low);
    float mean_above = exp(-environment.fog_height_falloff * low)
                     * (thinning < 1e-2 ? 1.0 - 0.5 * thinning : (1.0 - exp(-thinning)) / thinning);
    return 1.0 - exp(-environment.fog_density * length(ray) * mix(1.0, mean_above, share_above));
}
