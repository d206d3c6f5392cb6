// A vertex of a mesh, morphed and skinned, and the instance that it is drawn for. See `passes/instancing.py`.
#include "table.glsl"

layout(location = 0) in vec4 i_row0; // of the transform, about the camera
layout(location = 1) in vec4 i_row1;
layout(location = 2) in vec4 i_row2;
layout(location = 3) in uvec4 i_numbers; // first bone, first weight, user matrix; its id, or its number
layout(location = 4) in vec4 i_color;
layout(location = 5) in uvec4 i_factors; // the bits of metallic and roughness; the layers, below the view; the copy
#define INSTANCE_VIEW int(i_factors.z >> 20)

layout(location = POSITION_AT) in vec3 a_position;
#include "vertex_inputs"

#ifdef UNINDEXED // each corner has a vertex of its own, but shaders see the number that it has in the mesh
TEXTURE(usampler2D, triangles);
uint triangle_entry(int nth) { return texelFetch(triangles, table_place(VERTEX_ID / 3), 0)[nth]; }
int indexed_vertex() { return int(triangle_entry(VERTEX_ID % 3)); }
#undef VERTEX_ID
#define VERTEX_ID indexed_vertex()
#endif

struct Vertex {
    vec3 position, normal;
    vec4 tangent, color;
    vec2 uv0, uv1, uv2, uv3;
};

#if defined(SKINNED) || defined(SHAPES) || defined(USER_MATRIX)
TEXTURE(sampler2D, deformations);
vec4 deformation(uint index) { return table_texel(deformations, index); }
#endif

#ifdef SHAPES
TEXTURE(sampler2D, shapes);

void morph(inout Vertex vertex, sampler2D table, uint first_weight) {
    int count = int(first_weight) < 0 ? 0 : int(table_texel(table, first_weight).y);
    for (int shape = 0; shape < min(SHAPES, count); shape++) {
        float weight = table_texel(table, first_weight + uint(shape)).x;
        if (weight == 0.0) continue;
        int first = (VERTEX_ID * SHAPES + shape) * MORPHED_ATTRIBUTES;
#define DIFFERENCE(nth) (weight * texelFetch(shapes, table_place(first + nth), 0))
#include "morph_attributes"
    }
}
#endif

#ifdef SKINNED
layout(location = JOINTS0_AT) in uvec4 a_joints0;
layout(location = WEIGHTS0_AT) in vec4 a_weights0;
#ifdef JOINTS1_AT
layout(location = JOINTS1_AT) in uvec4 a_joints1;
layout(location = WEIGHTS1_AT) in vec4 a_weights1;
#endif

mat3x4 bone(sampler2D table, uint first) {
    return mat3x4(table_texel(table, first), table_texel(table, first + 1u), table_texel(table, first + 2u));
}

mat3x4 read_skin(sampler2D table, uint first) {
    mat3x4 skin = mat3x4(0.0);
    for (int nth = 0; nth < min(INFLUENCES, 4); nth++) skin += a_weights0[nth] * bone(table, first + 3u * a_joints0[nth]);
#ifdef JOINTS1_AT
    for (int nth = 0; nth < INFLUENCES - 4; nth++) skin += a_weights1[nth] * bone(table, first + 3u * a_joints1[nth]);
#endif
    return skin;
}

mat3x4 read_skin() { return read_skin(deformations, i_numbers.x); }
#endif

Vertex stored_vertex() { return Vertex(a_position, a_normal, a_tangent, a_color, a_uv0, a_uv1, a_uv2, a_uv3); }

Vertex read_vertex() {
    Vertex vertex = stored_vertex();
#ifdef POSITION_ORIGIN
    vertex.position += POSITION_ORIGIN;
#endif
#ifdef SHAPES
    morph(vertex, deformations, i_numbers.y);
#endif
    return vertex;
}

// Transposed: `vec4(position, 1) * model`.
mat3x4 read_model() {
    mat3x4 model = mat3x4(i_row0, i_row1, i_row2);
#ifdef SKINNED
    model = mat4(read_skin()) * model;
#endif
    return model;
}
