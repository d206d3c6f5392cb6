// Lays the traced picture over the sky, as a blended surface would be.
#define BLEND
#include "views.glsl"
#include "outputs.glsl"
#include "tracing/sums.glsl"

TEXTURE(sampler2D, traced);

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 light = texelFetch(traced, pixel, 0);
    if (light.a <= 0.0) discard;
    float exact = UNLIT_IS_EXACT * sum_at(pixel, NORMAL_SUM).a / max(sum_at(pixel, LIGHT_SUM).a, 1.0);
    write_color(light.rgb / light.a, min(light.a, 1.0), exact);
}
