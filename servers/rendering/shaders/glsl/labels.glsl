// What a mesh's vertex hands on as `v_label`. It follows `vertex.glsl`. See `passes/labels.py`.
// `label` takes the vertex's position as it is before skinning.
#if defined(FACE) && defined(UNINDEXED)
uint label(vec3 position) { return triangle_entry(3) + 1u; }
#elif defined(FACE)
uint label(vec3 position) { return 0u; }
#else
TEXTURE(sampler2D, item_table);
#endif

#ifdef OBJECT_POSITION
vec3 label(vec3 position) { return a_position + table_texel(item_table, i_numbers.w).xyz; }
#endif

#ifdef MOTION
#include "motion.glsl"

vec4 label(vec3 position) {
    Earlier then = earlier(i_numbers.w, VERTEX_ID);
#ifdef SHAPES
    Vertex now = stored_vertex(), before = now;
    morph(now, deformations, i_numbers.y);
    morph(before, item_table, then.first_weight);
    then.displacement += before.position - now.position;
#endif
#ifdef SKINNED
    if (then.is_known) then.model = mat4(read_skin(item_table, then.first_bone)) * then.model;
#endif
    return motion(then, position, read_model());
}
#endif
