// The end of a step: adds its gain to the sums. With MOVES, it copies them between a tile and the picture instead.
#include "common.glsl"
#include "luminance.glsl"
#include "tracing/sums.glsl"
#ifdef MOVES
#include "tracing/tile.glsl"
#else
#include "tracing/path.glsl"
#endif

layout(location = 0) out vec4 out_sums[4];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
#ifdef MOVES
    pixel += MOVES * tile.corner;
    mat4 added = mat4(0.0);
#else
    Gain gain = read_gain();
    vec4 counts = vec4(notEqual(gain.flags & uvec4(COVERS, SECOND_HALF, EXACT, SHADOWED), uvec4(0u)));
    float signed_light = luminance(gain.light) * (1.0 - 2.0 * counts.y);
    mat4 added = mat4(gain.light, counts.x, gain.albedo, signed_light, gain.normal, counts.z, gain.emitted, counts.w);
#endif
    out_sums[0] = sum_at(pixel, 0) + added[0];
    out_sums[1] = sum_at(pixel, 1) + added[1];
    out_sums[2] = sum_at(pixel, 2) + added[2];
    out_sums[3] = sum_at(pixel, 3) + added[3];
}
