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
#else
VARYING(3) flat BETWEEN vec4 v_color;
#endif
VARYING(4) flat BETWEEN vec3 v_factors; // metallic, roughness, layers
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
