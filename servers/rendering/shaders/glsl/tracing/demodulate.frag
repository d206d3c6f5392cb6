// From the sums to what `atrous.frag` starts from.
#include "tracing/signal.glsl"

TEXTURE(sampler2D, depths);

layout(location = 0) out vec4 out_signal; // and the variance of its luminance
layout(location = 1) out vec4 out_guide;  // normal and depth; a depth below 0 where there is nothing to filter

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 light = sum_at(pixel, LIGHT_SUM);
    float depth = abs(texelFetch(depths, pixel, 0).x);
#ifdef OF_SHADOWS
    float open = samples.count - light.a, share = sum_at(pixel, EMITTED_SUM).a / max(open, 1.0);
    out_signal = vec4(vec3(share), share * (1.0 - share) / max(open, 1.0) + 0.25 / square(max(open, 1.0)));
    out_guide = vec4(0.0, 0.0, 0.0, open > 0.0 && depth > 0.0 ? depth : -1.0);
#else
    // The two halves of the samples differ by about as much as their mean is wrong.
    vec3 albedo = modulation(pixel);
    float skew = samples.excess / samples.count, total = luminance(light.rgb);
    float variance = skew < 1.0 ? square(sum_at(pixel, ALBEDO_SUM).a - skew * total) / (1.0 - skew * skew) : square(total) / samples.count;
    vec3 signal = light.rgb / albedo;
    out_signal = vec4(signal, min(variance * square(luminance(signal) / max(total, 1e-15)), 1e30));
    out_guide = vec4(sum_at(pixel, NORMAL_SUM).xyz / max(light.a, 1.0), light.a > 0.0 ? depth : -1.0);
#endif
}
