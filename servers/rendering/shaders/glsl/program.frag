// Runs the fragment stage of a user's program, and writes whichever of colour, depth, normal and id a pass asks for.
#define CUSTOM_VIEW 0
#include "vitrail.glsl"
#include "outputs.glsl"
#include "peeling.glsl"
#ifdef LENS_RANGE
#include "lens_range.glsl"
#endif
#include "custom"

#if defined(READS_GEOMETRY) && defined(NORMAL_AT)
VARYING(13) in vec3 v_normal;
#endif
#ifdef READS_ID
VARYING(14) flat in uint v_id;
#elif defined(LABEL)
#define BETWEEN in
#define LABEL_AT 14
#include "label_varying.glsl"
#endif

#ifdef INSPECT
layout(location = 0) out vec4 out_inspected;
#endif

float view_depth() {
#ifdef ORTHOGRAPHIC
    return (CAMERA(0).clip[2].w - gl_FragCoord.z) / length(CAMERA(0).clip[2].xyz);
#else
    return 1.0 / gl_FragCoord.w;
#endif
}

void main() {
#ifdef READS_GEOMETRY
    vec3 position = unproject(0, gl_FragCoord.xy, view_depth());
#ifdef NORMAL_AT
    vec3 normal = unit(v_normal) * (gl_FrontFacing ? 1.0 : -1.0);
#else
    vec3 normal = unit(cross(unit(dFdx(position)), unit(dFdy(position))));
    normal = faceforward(normal, unproject(0, gl_FragCoord.xy, 1.0) - unproject(0, gl_FragCoord.xy, 0.0), normal);
#endif
#endif
#ifdef SURFACE_OUTPUTS
    WRITE_SURFACE_OUTPUTS
#endif

    custom_fragment(vitrail_resolution, CUSTOM_PIXEL);
#ifdef WRITES_DEPTH
    gl_FragDepth = 1.0 - custom_depth;
#endif
#ifdef BLEND
    float alpha = saturate(custom_color.a);
#else
    float alpha = 1.0;
#endif
#ifdef WRITES_DEPTH
    peel(1.0 - custom_depth, alpha);
#else
    peel(gl_FragCoord.z, alpha);
#endif
#if defined(PEELING)
#elif defined(INSPECT)
    out_inspected = vec4(custom_color.rgb, 1.0); // there is no surface to ask
#elif !defined(OUT_COLOR)
    if (alpha < 0.5) discard;
#elif defined(LINEAR_OUTPUT)
    write_color(custom_color.rgb, alpha, 0.0);
#else
    write_color(decode_srgb(clamp(custom_color.rgb, 0.0, 1.0)), alpha, 0.0);
#endif
#ifdef LENS_RANGE
    CLIP_TO_LENS_RANGE;
#endif
}
