// The attachments of a pass over the scene. With OUT_COLOR it has one or both of these, each defined as a location:
// OUT_LIGHT, the exposed light, and OUT_DISPLAY, the same after tone mapping. For the others, see `passes/geometry.py`.
#ifdef OUT_COLOR
#include "environment.glsl"
#include "tonemap.glsl"
#ifdef OUT_LIGHT
layout(location = OUT_LIGHT) out vec4 out_light;
#endif
#ifdef OUT_DISPLAY
layout(location = OUT_DISPLAY) out vec4 out_display;
#endif
#ifdef OUT_BEHIND_GLASS
layout(location = OUT_BEHIND_GLASS) out vec4 out_behind_glass; // see `passes/refraction.py`
#endif

void write_both(vec4 light, vec4 display) {
#ifdef OUT_LIGHT
    out_light = light;
#endif
#if defined(OUT_BEHIND_GLASS) && (defined(BLEND) || defined(SHADOW_CATCHER))
    out_behind_glass = light;
#endif
#ifdef OUT_DISPLAY
    out_display = display;
#endif
}

// The neutral tone mapper is there to keep colours, so it leaves alone one that no light made.
#ifdef TONEMAP_NEUTRAL
const float UNLIT_IS_EXACT = 1.0;
#else
const float UNLIT_IS_EXACT = 0.0;
#endif

// `exact` is the share of the light that is shown as it is.
vec3 displayed(vec3 light, float exact) { return mix(tonemap(light), min(light, 1.0), exact); }

// Tone mapping comes before the samples of a pixel are averaged. After it, a bright edge would still be all white.
void write_color(vec3 light, float alpha, float exact) {
#ifndef BLEND_MULTIPLY
    light *= environment.exposure;
#endif
    light = clamp(light, 0.0, HALF_MAX);
#if defined(DISPLAY_READY)
    out_display = vec4(debanded(encode_srgb(displayed(light, exact))), 1.0);
#elif defined(BLEND_ADD)
    write_both(vec4(light * alpha, 0.0), vec4(displayed(light * alpha, exact), 0.0));
#elif defined(BLEND_MULTIPLY)
    vec4 factor = vec4(mix(vec3(1.0), light, alpha), 0.0);
    write_both(factor, factor);
#elif defined(BLEND) || defined(SHADOW_CATCHER)
    // What is brighter than white also outshines what is behind it, as a glint on a window does.
    vec3 glare = (1.0 - alpha) * displayed(alpha * max(light - 1.0, 0.0), exact);
    write_both(vec4(light * alpha, alpha), vec4(displayed(light, exact) * alpha + glare, alpha));
#else
#ifdef OUT_BEHIND_GLASS
    out_behind_glass = vec4(light, 1.0 - exact);
#endif
    write_both(vec4(light, 1.0), vec4(displayed(light, exact), 1.0));
#endif
}
#endif

#ifdef SURFACE_OUTPUTS
SURFACE_OUTPUTS
#endif
#ifdef MOTION
#include "flow.glsl"
#endif
