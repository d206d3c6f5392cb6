// The `flow` output, in pixels of the whole picture. See `world/snapshots.py`.
#include "views.glsl"

UNIFORMS(FlowViews) {
#ifdef MANY_VIEWS
    mat3x4 projections[2 * MANY_VIEWS]; // transposed; each view's own, and then the snapshot's
#else
    mat3x4 projections[2];
#endif
} flow_views;

// Both ends are projected, so that what has not moved has no flow, however the rasteriser has rounded.
vec2 flow(vec3 position, vec4 motion) {
    vec3 now = vec4(position, 1.0) * flow_views.projections[2 * FRAGMENT_VIEW];
    vec3 then = vec4(position + motion.xyz, 1.0) * flow_views.projections[2 * FRAGMENT_VIEW + 1];
    if (motion.w < 0.5 || then.z <= 0.0) return vec2(uintBitsToFloat(0x7FC00000u)); // NaN
    return then.xy / then.z - now.xy / now.z;
}
