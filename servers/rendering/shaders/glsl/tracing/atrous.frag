// One level of an edge-avoiding a-trous filter (Dammertz and others, 2010). It blurs across a difference in light only
// as far as noise can explain that (Schied and others, 2017), so the more samples, the less it changes.
// With OF_VARIANCE, it steadies the variances instead, each of which rests on one difference.
#include "common.glsl"
#include "luminance.glsl"

TEXTURE(sampler2D, signal);
TEXTURE(sampler2D, guide);
UNIFORMS(Level) {
    int spacing;
    float tolerance; // in variances. With OF_VARIANCE: how much of a lone bright pixel is taken for noise
} level;

layout(location = 0) out vec4 out_signal;

const float SPATIAL_SHARPNESS = 0.45, NORMAL_SHARPNESS = 16.0, DEPTH_TOLERANCE = 0.02;

vec4 fetch(sampler2D image, ivec2 pixel) { return texelFetch(image, clamp(pixel, ivec2(0), textureSize(image, 0) - 1), 0); }

// Towards the neighbour that is more alike, which is likelier to show the same surface.
float depth_slope(ivec2 pixel, ivec2 axis, float depth) {
    float ahead = fetch(guide, pixel + axis).w - depth, behind = depth - fetch(guide, pixel - axis).w;
    return abs(ahead) < abs(behind) ? ahead : behind;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 here = fetch(signal, pixel), surface = fetch(guide, pixel), sum = vec4(0.0);
    out_signal = here;
    if (surface.w < 0.0) return;
    vec2 slope = vec2(depth_slope(pixel, ivec2(1, 0), surface.w), depth_slope(pixel, ivec2(0, 1), surface.w));
    float total = 0.0;
    for (int tap = 0; tap < 25; tap++) {
        ivec2 steps = ivec2(tap % 5, tap / 5) - 2, offset = steps * level.spacing, other = pixel + offset;
        vec4 there = fetch(signal, other), its_surface = fetch(guide, other);
        bool counts = other == clamp(other, ivec2(0), textureSize(guide, 0) - 1) && its_surface.w >= 0.0;
        vec3 turn = its_surface.xyz - surface.xyz;
        float rise = dot(slope, vec2(offset));
        float apart = SPATIAL_SHARPNESS * dot(vec2(steps), vec2(steps)) + NORMAL_SHARPNESS * dot(turn, turn)
                    + square((its_surface.w - surface.w - rise) / (abs(rise) + DEPTH_TOLERANCE * surface.w + 1e-20));
#ifdef OF_VARIANCE
        float weight = counts && tap != 12 ? exp(-apart) : 0.0, light = luminance(there.rgb);
        sum += weight * vec4(light, light * light, 0.0, there.a);
#else
        vec3 change = there.rgb - here.rgb;
        apart += dot(change, change) / 3.0 / (level.tolerance * (here.a + there.a) + 1e-30);
        float weight = counts ? exp(-apart) : 0.0;
        sum += weight * vec4(there.rgb, weight * there.a);
#endif
        total += weight;
    }
#ifdef OF_VARIANCE
    // A firefly that fell into both halves of the samples shows only against its neighbours.
    vec2 moments = sum.xy / max(total, 1e-20);
    float excess = max(luminance(here.rgb) - moments.x - 3.0 * sqrt(max(moments.y - square(moments.x), 0.0)), 0.0);
    float own = max(here.a, level.tolerance * square(excess) * saturate(total));
    out_signal.a = mix((sum.a + own) / (total + 1.0), own, 0.3);
#else
    out_signal = sum / total / vec4(1.0, 1.0, 1.0, total);
#endif
}
