// What `mesh.vert` hands to `mesh.frag`. Each defines BETWEEN as its own side: `out` or `in`.

#if defined(INSPECT) && !defined(READS_UV0)
#define READS_UV0
#endif
#if defined(OUT_COLOR) || defined(CUT_OUT) || defined(INSPECT)
#define READS_MATERIAL
#endif
#if defined(READS_MATERIAL) && !defined(READS_GEOMETRY)
#define READS_GEOMETRY
#endif

#ifdef READS_GEOMETRY
VARYING(0) BETWEEN vec3 v_position;
#ifdef NORMAL_AT
VARYING(1) BETWEEN vec3 v_normal;
#endif
#if !defined(NORMAL_AT) || (defined(READS_TANGENTS) && !defined(TANGENT_AT))
#define HAS_LOCAL_POSITION
VARYING(2) BETWEEN vec3 v_local; // `v_position`, but about the instance's origin
#endif
#endif

#ifdef READS_MATERIAL
#if defined(READS_TANGENTS) && defined(TANGENT_AT)
#define HAS_TANGENTS
VARYING(2) BETWEEN vec4 v_tangent;
#endif
#if defined(COLOR_AT) || defined(CUSTOM_SHADER)
VARYING(3) BETWEEN vec4 v_color;
VARYING(4) flat BETWEEN vec3 v_factors; // metallic, roughness, layers
#elif defined(MASK) || defined(BLEND) || defined(SHADOW_CATCHER) || defined(LIGHT_MASKS) || defined(INSPECT)
VARYING(3) flat BETWEEN vec4 v_color;
VARYING(4) flat BETWEEN vec3 v_factors;
#else
// Each varying costs a software rasteriser a twentieth of a dense mesh's time, so here the factors take alpha's place.
#define PACKED_FACTORS
VARYING(3) flat BETWEEN uvec4 v_material;
#define v_color vec4(uintBitsToFloat(v_material.rgb), 1.0)
#define v_factors vec3(vec2(v_material.a & 0xFFFFu, v_material.a >> 16) / 65535.0, 0.0)
#endif
#include "uv_varyings"
#ifdef VOLUME
VARYING(9) flat BETWEEN vec3 v_scale;
#endif
#endif

#ifdef READS_ID
VARYING(10) flat BETWEEN uint v_id;
#elif defined(LABEL)
#define LABEL_AT 10
#include "label_varying.glsl"
#elif defined(INSPECT)
VARYING(10) BETWEEN vec4 v_inspection; // the second UVs, and noise
#elif defined(MULTISAMPLED) && defined(READS_MATERIAL) && defined(TRIANGLES)
#if defined(READS_UV0) || defined(READS_UV1) || defined(READS_UV2) || defined(READS_UV3) || defined(COLOR_AT)
#define HAS_CENTROID
VARYING(10) centroid BETWEEN vec3 v_centroid; // x, y and w in clip space
#endif
#endif
