// A vertex of a mesh, morphed and skinned, and the instance that it is drawn for. See `passes/runs.py`.
#include "table.glsl"

layout(location = 0) in vec4 i_row0; // of the transform, to the eye's origin
layout(location = 1) in vec4 i_row1;
layout(location = 2) in vec4 i_row2;
layout(location = 3) in uvec4 i_numbers; // first bone, first weight, weight count, id
layout(location = 4) in vec4 i_color;
layout(location = 5) in vec4 i_factors; // metallic, roughness, layers, view

layout(location = POSITION_AT) in vec3 a_position;
#ifdef NORMAL_AT
layout(location = NORMAL_AT) in vec3 a_normal;
#else
const vec3 a_normal = vec3(0.0);
#endif
#ifdef TANGENT_AT
layout(location = TANGENT_AT) in vec4 a_tangent;
#else
const vec4 a_tangent = vec4(0.0);
#endif
#ifdef COLOR_AT
layout(location = COLOR_AT) in vec4 a_color;
#else
const vec4 a_color = vec4(1.0);
#endif
#ifdef UV0_AT
layout(location = UV0_AT) in vec2 a_uv0;
#else
const vec2 a_uv0 = vec2(0.0);
#endif
#ifdef UV1_AT
layout(location = UV1_AT) in vec2 a_uv1;
#else
const vec2 a_uv1 = vec2(0.0);
#endif
#ifdef UV2_AT
layout(location = UV2_AT) in vec2 a_uv2;
#else
const vec2 a_uv2 = vec2(0.0);
#endif
#ifdef UV3_AT
layout(location = UV3_AT) in vec2 a_uv3;
#else
const vec2 a_uv3 = vec2(0.0);
#endif

struct Vertex {
    vec3 position, normal;
    vec4 tangent, color;
    vec2 uv0, uv1, uv2, uv3;
};

#if defined(SKINNED) || defined(SHAPES) || defined(USER_MATRIX)
TEXTURE(sampler2D, deformations);
vec4 deformation(uint index) { return texelFetch(deformations, table_place(int(index)), 0); }
#endif

#ifdef SHAPES
TEXTURE(sampler2D, shapes);

void morph(inout Vertex vertex) {
    for (int shape = 0; shape < min(SHAPES, int(i_numbers.z)); shape++) {
        float weight = deformation(i_numbers.y + uint(shape)).x;
        if (weight == 0.0) continue;
        int first = (VERTEX_ID * SHAPES + shape) * MORPHED_ATTRIBUTES;
#define DIFFERENCE(nth) (weight * texelFetch(shapes, table_place(first + nth), 0))
#ifdef MORPHED_POSITION
        vertex.position += DIFFERENCE(MORPHED_POSITION).xyz;
#endif
#ifdef MORPHED_NORMAL
        vertex.normal += DIFFERENCE(MORPHED_NORMAL).xyz;
#endif
#ifdef MORPHED_TANGENT
        vertex.tangent.xyz += DIFFERENCE(MORPHED_TANGENT).xyz;
#endif
#ifdef MORPHED_COLOR
        vertex.color += DIFFERENCE(MORPHED_COLOR);
#endif
#ifdef MORPHED_UV0
        vertex.uv0 += DIFFERENCE(MORPHED_UV0).xy;
#endif
#ifdef MORPHED_UV1
        vertex.uv1 += DIFFERENCE(MORPHED_UV1).xy;
#endif
#ifdef MORPHED_UV2
        vertex.uv2 += DIFFERENCE(MORPHED_UV2).xy;
#endif
#ifdef MORPHED_UV3
        vertex.uv3 += DIFFERENCE(MORPHED_UV3).xy;
#endif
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

mat3x4 bone(uint joint) {
    uint first = i_numbers.x + 3u * joint;
    return mat3x4(deformation(first), deformation(first + 1u), deformation(first + 2u));
}

mat3x4 read_skin() {
    mat3x4 skin = mat3x4(0.0);
    for (int nth = 0; nth < min(INFLUENCES, 4); nth++) skin += a_weights0[nth] * bone(a_joints0[nth]);
#ifdef JOINTS1_AT
    for (int nth = 0; nth < INFLUENCES - 4; nth++) skin += a_weights1[nth] * bone(a_joints1[nth]);
#endif
    return skin;
}
#endif

Vertex read_vertex() {
    Vertex vertex = Vertex(a_position, a_normal, a_tangent, a_color, a_uv0, a_uv1, a_uv2, a_uv3);
#ifdef SHAPES
    morph(vertex);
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
