// Writes whichever of colour, depth, normal and id a pass asks for; for a shadow map, none.
#define BETWEEN in
#include "varyings.glsl"
#include "outputs.glsl"
#include "peeling.glsl"
#ifdef LENS_RANGE
#include "lens_range.glsl"
#endif
#ifdef READS_GEOMETRY
#include "fragment.glsl"
#endif
#ifdef READS_MATERIAL
#include "surface.glsl"
#include "standard_surface.glsl"
#endif
#if defined(OUT_COLOR) && !defined(UNLIT) && !defined(ONLY_HIDES) && (defined(TRIANGLES) || defined(NORMAL_AT))
#define LIT
#include "lighting.glsl"
#ifdef SHADOW_CATCHER
#include "shadow_catcher.glsl"
#endif
#endif
#if defined(FOG) && defined(OUT_COLOR)
#include "fog.glsl"
#endif
#ifdef INSPECT
#include "inspection.glsl"
#endif

void main() {
#ifdef READS_GEOMETRY
    vec3 position = v_position, normal = geometric_normal(), face_normal = flat_normal();
#endif

#ifdef READS_MATERIAL
    Surface s = plain_surface(normal);
    surface(s);
#if defined(MASK) || (defined(BLEND) && !defined(OUT_COLOR) && !defined(INSPECT) && !defined(PEELING))
    if (s.alpha < s.alpha_cutoff) discard;
#endif
#ifdef BLEND
    float alpha = saturate(s.alpha);
#else
    float alpha = 1.0;
#endif
    peel(gl_FragCoord.z, alpha);
#if defined(CASTS_SHADOW) && defined(TRANSMISSION)
    if (s.transmission * (1.0 - s.metallic) > 0.5) discard;
#endif
#endif

#if defined(OUT_COLOR) && defined(SHADOW_CATCHER)
    alpha = 0.0;
#ifdef LIT
    alpha = saturate(s.alpha) * caught_shadow(s, normal, face_normal);
#endif
    write_color(vec3(0.0), alpha, 1.0);
#elif defined(OUT_COLOR)
#ifdef LIT
    float exact;
    vec3 light = shade(s, normal, face_normal, exact);
#else
    vec3 light = s.albedo + s.emission;
    float exact = UNLIT_IS_EXACT;
#endif
#ifdef FOG
    vec3 ray = view_ray();
    float cover = fog_cover(CAMERA(FRAGMENT_VIEW).height, v_position - ray, ray);
    light = mix(light, environment.fog_color, cover);
    exact *= 1.0 - cover;
#endif
    write_color(light, alpha, exact);
#endif

#ifdef INSPECT
    out_inspected = INSPECT;
#endif
#ifdef SURFACE_OUTPUTS
    WRITE_SURFACE_OUTPUTS
#endif
#ifdef LENS_RANGE
    CLIP_TO_LENS_RANGE;
#endif
}
