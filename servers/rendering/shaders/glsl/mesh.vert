// Places a mesh's vertices, for every pass that draws meshes.
#define BETWEEN out
#include "common.glsl"
#include "views.glsl"
#include "varyings.glsl"
#include "vertex.glsl"
#include "widening.glsl"
#ifdef LABEL
#include "labels.glsl"
#endif
#include "standard_vertex.glsl"

invariant gl_Position; // so that a depth pre-pass and the pass after it agree

void main() {
    Vertex vertex = read_vertex();
    adjust(vertex);
    mat3x4 model = read_model();
    vec3 position = vec4(vertex.position, 1.0) * model;
    int view = INSTANCE_VIEW;
    vec4 clip = widened(vec4(position, 1.0) * CAMERA(view).clip, view);
#ifdef CLIP_TO_VIEW
    gl_ClipDistance[0] = clip.w - clip.y;
    gl_ClipDistance[1] = clip.w + clip.y;
#endif
    EMIT_POSITION(into_atlas(clip, view));
#ifdef HAS_CENTROID
    v_centroid = clip.xyw;
#endif
#ifdef POINTS
    gl_PointSize = views.widening;
#endif

#ifdef READS_GEOMETRY
    v_position = position;
    // The cofactors are the inverse transpose, but for the determinant, of which only the sign matters.
    mat3 rows = mat3(model);
    mat3 cofactors = mat3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
#if defined(HAS_LOCAL_POSITION) && defined(SKINNED)
    v_local = position - vec3(i_row0.w, i_row1.w, i_row2.w);
#elif defined(HAS_LOCAL_POSITION)
    v_local = vertex.position * rows;
#endif
    float handedness = dot(rows[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
#ifdef NORMAL_AT
    vec3 normal = vertex.normal * cofactors; // it grows with the scale's square, so its own square could overflow
    v_normal = unit(normal * (handedness / max(max3(abs(normal)), 1e-37)));
#endif
#endif

#ifdef READS_MATERIAL
#ifdef PACKED_FACTORS
    uvec2 factors = uvec2(uintBitsToFloat(i_factors.xy) * 65535.0 + 0.5);
    v_material = uvec4(floatBitsToUint(i_color.rgb), factors.x | factors.y << 16);
#else
    v_color = i_color * vertex.color;
    v_factors = vec3(uintBitsToFloat(i_factors.xy), float(i_factors.z & 0xFFFFFu));
#endif
#ifdef HAS_TANGENTS
    v_tangent = vec4(unit(vertex.tangent.xyz * rows), vertex.tangent.w * handedness);
#endif
#include "write_uv_varyings"
#ifdef VOLUME
    v_scale = sqrt(rows[0] * rows[0] + rows[1] * rows[1] + rows[2] * rows[2]);
#endif
#endif

#ifdef READS_ID
    v_id = i_numbers.w;
#elif defined(LABEL)
    v_label = label(vertex.position);
#elif defined(INSPECT)
    uvec2 noise = uint(VERTEX_ID + 1) * uvec2(0x9E3779B9u, 0x85EBCA6Bu);
    noise = (noise ^ noise >> 15) * 0x2C1B3C6Du;
    v_inspection = vec4(vertex.uv1, 1.0 + vec2(noise >> 16) / 16384.0);
#endif
}
