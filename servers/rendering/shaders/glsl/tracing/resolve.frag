// From the sums, or the denoiser's signals, to the picture's light, premultiplied by its coverage.
#include "tracing/signal.glsl"

#ifdef DENOISED_LIGHT
TEXTURE(sampler2D, denoised_light);
#endif
#ifdef DENOISED_SHADOWS
TEXTURE(sampler2D, denoised_shadows);
#endif

layout(location = 0) out vec4 out_light;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 light = sum_at(pixel, LIGHT_SUM), emitted = sum_at(pixel, EMITTED_SUM);
#ifdef DENOISED_LIGHT
    light.rgb = texelFetch(denoised_light, pixel, 0).rgb * modulation(pixel);
#endif
#ifdef DENOISED_SHADOWS
    emitted.a = texelFetch(denoised_shadows, pixel, 0).r * (samples.count - light.a);
#endif
    out_light = (light + emitted) / samples.count;
}
