// Runs the vertex stage of a user's program, for every pass that draws meshes.
#include "vertex.glsl"
#include "custom_inputs.glsl"
#include "widening.glsl"
#ifdef LABEL
#include "labels.glsl"
#endif
#include "custom"

#if defined(READS_GEOMETRY) && defined(NORMAL_AT)
VARYING(13) out vec3 v_normal;
#endif
#ifdef READS_ID
VARYING(14) flat out uint v_id;
#elif defined(LABEL)
#define BETWEEN out
#define LABEL_AT 14
#include "label_varying.glsl"
#endif

invariant gl_Position;

void main() {
    custom_input = read_vertex();
#ifdef SKINNED
    mat3x4 skin = read_skin();
    custom_input.position = INPUT_POSITION * skin;
    custom_input.normal = unit(custom_input.normal * inverse(transpose(mat3(skin))));
    custom_input.tangent.xyz = unit(custom_input.tangent.xyz * mat3(skin));
#endif
    custom_vertex();
    vec4 clip = from_gl_clip(custom_position);
#ifdef CLIP_SPACE
    clip.xy = (clip.xy + clip.w * (1.0 - 2.0 * views.tile.xy - views.tile.zw)) / views.tile.zw; // into this tile
#endif
    EMIT_POSITION(widened(clip, 0));
#ifdef POINTS
    gl_PointSize = custom_point_size;
#endif
#if defined(READS_GEOMETRY) && defined(NORMAL_AT)
    v_normal = unit(custom_input.normal * inverse(mat3(vitrail_model)));
#endif
#ifdef READS_ID
    v_id = i_numbers.w;
#elif defined(LABEL)
    v_label = label(read_vertex().position);
#endif
}
