// All the light that leaves a surface towards the eye.
#ifdef SHADOW_CATCHER
bool is_shadowed = true; // it is shaded both ways
#else
const bool is_shadowed = true;
#endif
#include "environment.glsl"
#include "direct.glsl"
#if defined(INDIRECT_LIGHT) || defined(AMBIENT_LIGHTS) || defined(SHEEN) || defined(TRANSMISSION)
#define INDIRECT
#include "indirect.glsl"
#endif

// `exact` is the share of it that is not to be tone-mapped.
vec3 shade(Surface s, vec3 geometric_normal, vec3 flat_normal, out float exact) {
    s.albedo = max(s.albedo, 0.0); // a blend shape or a user's shader may take it below
    Shading at = begin_shading(s, geometric_normal, flat_normal);
    vec3 light = s.emission * (1.0 - at.coat), ambient = environment.ambient, as_given = vec3(0.0);
    float under_sheen = 1.0;
#ifdef SHEEN
    under_sheen -= max3(s.sheen_color) * lobe_albedos(at.n_v, s.sheen_roughness).z;
#endif
#ifdef SUNS
    light += from_suns(s, at, under_sheen);
#endif
#ifdef LOCAL_LIGHTS
    light += from_local_lights(s, at, under_sheen, ambient);
#endif
#ifdef INDIRECT
    light += from_surroundings(s, at, ambient, under_sheen, as_given);
#endif
#ifdef TRANSMISSION
    exact = saturate(max3(as_given) / max(max3(light), 1e-20));
#else
    exact = 0.0;
#endif
    return light;
}
