// With BLENDS, a Gaussian's share of the layer. Otherwise, whether it is the surface that the pixel shows.
#define BETWEEN in
#include "views.glsl"
#include "splat_varyings.glsl"

#ifdef BLENDS
layout(location = 0) out vec4 out_color;
#else
TEXTURE(sampler2D, mean_depths);
#endif
#ifdef OUT_MEAN_DEPTH
layout(location = 1) out vec4 out_mean_depth;
#endif
#ifdef SURFACE_OUTPUTS
SURFACE_OUTPUTS
#endif
#ifdef MOTION
#include "flow.glsl"
#endif

float view_depth() { return v_depth.x; }

void main() {
    float alpha = min(v_color.a * exp(-0.5 * dot(v_offset, v_offset)), 0.99);
    if (alpha < 1.0 / 255.0) discard;
#ifdef BLENDS
    out_color = vec4(v_color.rgb * alpha, alpha);
#ifdef OUT_MEAN_DEPTH
    out_mean_depth = vec4(v_depth.y * alpha, 0.0, 0.0, alpha);
#endif
#else
    // The nearest that is half opaque; or, where fainter ones add up to that, the nearest from their mean depth on.
    vec4 sum = texelFetch(mean_depths, ivec2(gl_FragCoord.xy), 0);
    float mean = sum.x / max(sum.a, 1e-3);
    if (alpha < 0.5 && (sum.a < 0.5 || v_depth.y < mean - 0.01 * abs(mean) - 1e-3)) discard;
#endif
#ifdef SURFACE_OUTPUTS
    vec3 position = unproject(0, gl_FragCoord.xy, view_depth()), normal = v_normal;
    WRITE_SURFACE_OUTPUTS
#endif
}
