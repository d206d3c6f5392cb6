// What the denoiser filters: light over albedo, so that textures stay sharp.
#include "common.glsl"
#include "luminance.glsl"
#include "tracing/sums.glsl"

UNIFORMS(Samples) {
    float count;
    float excess; // of the first half over the second
} samples;

// A sum of albedos that is nowhere zero.
vec3 modulation(ivec2 pixel) { return sum_at(pixel, ALBEDO_SUM).rgb + 0.02 * sum_at(pixel, LIGHT_SUM).a + 1e-3; }
