// The light that comes from all around: sky, ambient light, and what is seen through the surface.
#include "environment.glsl"
#include "brdf.glsl"
#include "brdf_table.glsl"
#include "shadows.glsl"

// What the specular lobe returns of even light (Fdez-Aguera 2019). Light that bounces again has lost its direction.
struct Bounces {
    vec3 first, later;
};

Bounces specular_albedo(vec3 f0, float weight, vec2 lobe, float roughness, float n_v) {
    vec3 fresnel = mix(f0, max(vec3(1.0 - roughness), f0), pow5(1.0 - n_v));
    vec3 first = weight * (fresnel * lobe.x + lobe.y);
    vec3 again = weight * mix(f0, vec3(1.0), 1.0 / 21.0) * (1.0 - lobe.x - lobe.y);
    return Bounces(first, first * again / (1.0 - again));
}

struct Surroundings {
    vec3 ambient;
    float shade; // how much of the sky's main light is blocked
};

#ifdef SKY
TEXTURE(samplerCube, sky);
#endif

// The mean light in a lobe about a direction. At a roughness of 1, that is the irradiance over pi.
vec3 incoming(Surroundings around, vec3 direction, float roughness) {
    vec3 light = vec3(0.0);
#ifdef SKY
    // For a constant level llvmpipe compiles a second cube lookup, which takes it 0.1 s and is no quicker.
    float level = 4.0 * roughness - 1e-30 * gl_FragCoord.x;
    light = textureLod(sky, environment.to_sky * direction, level).rgb * environment.sky_energy;
#endif
#ifdef SKY_SHADOW
    // A narrow lobe sees the main light alone, or not at all. A cosine lobe has a known share of it.
    float cosine = dot(direction, environment.sky_main_direction);
    vec3 narrow = light * smoothstep(0.85 - roughness, 0.92, cosine) * 0.9;
    vec3 wide = min(environment.sky_main_irradiance * max(cosine, 0.0) / PI, light);
    light -= around.shade * mix(narrow, wide, roughness);
#endif
    return light + around.ambient;
}

#ifdef TRANSMISSION
#include "refraction.glsl"
TEXTURE(sampler2D, refraction);

vec4 behind_glass(vec2 uv, float level) {
    uv.y = saturate(uv.y) * glass_image.rows / glass_image.stride;
#ifdef MANY_VIEWS
    // Each level has its own margin towards the next view.
    level = clamp(level, 0.0, log2(glass_image.stride));
    float finer = floor(level), rows = glass_image.stride * exp2(-finer);
    vec4 light = textureLod(refraction, in_stack(FRAGMENT_VIEW, uv, rows), finer);
    return mix(light, textureLod(refraction, in_stack(FRAGMENT_VIEW, uv, max(0.5 * rows, 1.0)), finer + 1.0), level - finer);
#else
    return textureLod(refraction, uv, level);
#endif
}

vec4 refracted(Surface s, Shading at, float ior) {
    // The Khronos viewer's blur, as a share of the picture's height, so that every size shows the same.
    float level = 10.0 * s.roughness * blur_by_ior(ior) + log2(glass_image.rows / 1024.0);
    vec2 uv = in_whole(project(FRAGMENT_VIEW, at.position + inner_path(s, at, ior)));
    return behind_glass(uv, s.roughness > 0.0 ? level : 0.0);
}

// Its alpha is the share that is to be tone-mapped.
vec4 transmitted(Surface s, Shading at) {
    vec4 light = refracted(s, at, s.ior);
#ifdef DISPERSION
    float spread = dispersion_spread(s);
    light.rb = vec2(refracted(s, at, s.ior - spread).r, refracted(s, at, s.ior + spread).b);
#endif
    light.rgb *= exp(-s.absorption * length(inner_path(s, at, s.ior))) / max(environment.exposure, 1e-20);
    return light;
}
#endif

#ifdef SCREEN_OCCLUSION
TEXTURE(sampler2D, screen_occlusion);
#endif

// `as_given` gains the part that glass lets through from what is not tone-mapped, such as the background colour.
vec3 from_surroundings(Surface s, Shading at, vec3 ambient, float under_sheen, inout vec3 as_given) {
    Surroundings around = Surroundings(ambient, 0.0);
#ifdef SKY_SHADOW
    if (is_shadowed) around.shade = 1.0 - sun_shadow(SKY_SHADOW, at);
#endif
    vec3 mirror = s.normal;
#ifdef ANISOTROPY
    // A stretched lobe reflects roughly as a plain one whose normal is bent across the grain.
    vec3 across = cross(at.geometric_normal, s.anisotropy_direction);
    vec3 bent = cross(cross(across, at.to_eye), across);
    mirror = unit(mix(bent, s.normal, square(square(1.0 - s.anisotropy * (1.0 - s.roughness)))));
#endif
    // Lobes stay centred on the mirror direction however rough, as in the Khronos viewer, where models are proofed.
    vec3 reflected = incoming(around, reflect(-at.to_eye, mirror), s.roughness);
    vec3 scattered = incoming(around, s.normal, 1.0), body = scattered;
#ifdef TRANSMISSION
    vec4 behind = transmitted(s, at);
    body = mix(body, behind.rgb, s.transmission);
#endif
    body *= s.albedo;

    vec2 lobe = lobe_albedos(at.n_v, s.roughness).xy;
    Bounces share = specular_albedo(s.reflectance, s.specular, lobe, s.roughness, at.n_v);
    vec3 dielectric = reflected * share.first + scattered * share.later + body * (1.0 - max3(share.first + share.later));
#ifdef TRANSMISSION
    float passed = s.transmission * (1.0 - max3(share.first + share.later)) * (1.0 - s.metallic) * (1.0 - at.coat);
    as_given += behind.rgb * s.albedo * (saturate(1.0 - behind.a) * passed * under_sheen * s.occlusion);
#endif
    share = specular_albedo(min(s.albedo, 1.0), 1.0, lobe, s.roughness, at.n_v);
    vec3 metal = reflected * share.first + scattered * share.later;
#ifdef IRIDESCENCE
    dielectric = mix(dielectric, body * (1.0 - max3(at.film_dielectric)) + reflected * at.film_dielectric, s.iridescence);
    metal = mix(metal, reflected * at.film_metal, s.iridescence);
#endif
    vec3 light = mix(dielectric, metal, s.metallic);
#ifdef SHEEN
    vec3 sheen = incoming(around, reflect(-at.to_eye, s.normal), 1.0) * lobe_albedos(at.n_v, s.sheen_roughness).z;
    light = light * under_sheen + s.sheen_color * sheen;
#endif
#ifdef CLEARCOAT
    light = mix(light, incoming(around, reflect(-at.to_eye, s.clearcoat_normal), s.clearcoat_roughness), at.coat);
#endif
#if defined(SCREEN_OCCLUSION) && !defined(BLEND) && !defined(TRANSMISSION)
#ifdef MANY_VIEWS
    if (is_shadowed) light *= texelFetch(screen_occlusion, ivec2(gl_FragCoord.xy), 0).r;
#else
    if (is_shadowed) light *= textureLod(screen_occlusion, pixel_in_whole(0, gl_FragCoord.xy), 0.0).r;
#endif
#endif
    return light * s.occlusion;
}
