// One level of an edge-avoiding a-trous filter (Dammertz and others, 2010). It blurs across a difference in light only
// as far as noise can explain that (Schied and others, 2017), so the more samples, the less it changes.
#include "common.glsl"
#include "luminance.glsl"

TEXTURE(sampler2D, signal);
TEXTURE(sampler2D, guide);
UNIFORMS(Level) {
    int spacing;
    float tolerance; // in variances
} level;

layout(location = 0) out vec4 out_signal;

ivec2 inside(ivec2 pixel) { return clamp(pixel, ivec2(0), textureSize(guide, 0) - 1); }

// Towards the neighbour that is more alike, which is likelier to show the same surface.
float depth_slope(ivec2 pixel, ivec2 axis, float depth) {
    float ahead = texelFetch(guide, inside(pixel + axis), 0).w - depth, behind = depth - texelFetch(guide, inside(pixel - axis), 0).w;
    return abs(ahead) < abs(behind) ? ahead : behind;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 here = texelFetch(signal, pixel, 0), surface = texelFetch(guide, pixel, 0), sum = vec4(0.0);
    out_signal = here;
    if (surface.w < 0.0) return;
    vec2 slope = vec2(depth_slope(pixel, ivec2(1, 0), surface.w), depth_slope(pixel, ivec2(0, 1), surface.w));
    float total = 0.0;
    for (int tap = 0; tap < 25; tap++) {
        ivec2 steps = ivec2(tap % 5, tap / 5) - 2, offset = steps * level.spacing, other = inside(pixel + offset);
        vec4 there = texelFetch(signal, other, 0), its_surface = texelFetch(guide, other, 0);
        float rise = dot(slope, vec2(offset));
        float apart = square((its_surface.w - surface.w - rise) / (abs(rise) + DEPTH_TOLERANCE * surface.w + 1e-20));
        apart = min(apart, MOST_APART) + NORMAL_SHARPNESS * dot(its_surface.xyz - surface.xyz, its_surface.xyz - surface.xyz);
        apart += 0.45 * dot(vec2(steps), vec2(steps));
#ifndef OF_VARIANCE
        apart += square(luminance(there.rgb - here.rgb)) / (level.tolerance * (here.a + there.a) + 1e-30);
#endif
        float weight = other == pixel + offset && its_surface.w >= 0.0 ? exp(-apart) : 0.0;
#ifdef OF_VARIANCE
        sum.a += there.a * weight;
#else
        sum += there * weight * vec4(1.0, 1.0, 1.0, weight);
#endif
        total += weight;
    }
#ifdef OF_VARIANCE
    out_signal.a = mix(sum.a / total, here.a, OWN_VARIANCE);
#else
    out_signal = sum / total / vec4(1.0, 1.0, 1.0, total);
#endif
}
