// glTF's reflection model: Appendix B of the specification, and its material extensions.
#ifdef IRIDESCENCE
#include "thin_film.glsl"
#endif

const float MIN_ROUGHNESS = 0.045; // below it, float32 cannot resolve the lobe's peak
const float MIN_SHEEN_ROUGHNESS = 0.07;

// What all lights share at one point.
struct Shading {
    vec3 position, to_eye, geometric_normal, flat_normal;
    float n_v;
    float alpha;          // roughness squared
    vec3 f0, f90;         // the specular lobe's Fresnel term, seen head-on and at a grazing angle
    float lost0, lost90;  // how much of the light that term keeps from going under a dielectric's surface
    vec3 film_dielectric, film_metal;
    float coat;           // the clearcoat's share
};

float pow5(float x) { return square(square(x)) * x; }

Shading begin_shading(Surface s, vec3 geometric_normal, vec3 flat_normal) {
    Shading at;
    at.position = v_position;
    at.to_eye = towards_eye();
    at.geometric_normal = geometric_normal;
    at.flat_normal = flat_normal;
    at.n_v = clamp(dot(s.normal, at.to_eye), 1e-4, 1.0);
    at.alpha = square(max(s.roughness, MIN_ROUGHNESS));
    at.f0 = mix(s.reflectance * s.specular, s.albedo, s.metallic);
    at.f90 = vec3(mix(s.specular, 1.0, s.metallic));
    at.lost0 = max3(s.reflectance) * s.specular;
    at.lost90 = s.specular;
    at.film_dielectric = at.film_metal = vec3(0.0);
#ifdef IRIDESCENCE
    at.film_dielectric = thin_film(at.n_v, s.iridescence_ior, s.iridescence_thickness, s.reflectance);
    at.film_metal = thin_film(at.n_v, s.iridescence_ior, s.iridescence_thickness, s.albedo);
    vec3 film = mix(at.film_dielectric, at.film_metal, s.metallic);
    at.f0 = mix(at.f0, film, s.iridescence);
    at.f90 = mix(at.f90, film, s.iridescence);
    at.lost0 = mix(at.lost0, max3(at.film_dielectric), s.iridescence);
    at.lost90 = mix(at.lost90, max3(at.film_dielectric), s.iridescence);
#endif
    at.coat = s.clearcoat * mix(0.04, 1.0, pow5(1.0 - min(abs(dot(s.clearcoat_normal, at.to_eye)), 1.0)));
    return at;
}

// The GGX distribution times Smith's height-correlated visibility.
float ggx(float alpha, float n_v, float n_l, float n_h) {
    float a2 = square(alpha);
    float masking = n_v * sqrt(a2 + (1.0 - a2) * square(n_l)) + n_l * sqrt(a2 + (1.0 - a2) * square(n_v));
    return 0.5 / PI * a2 / (square(square(n_h) * (a2 - 1.0) + 1.0) * masking);
}

// The same, with its arguments in the frame of the grain.
float anisotropic_ggx(vec2 alpha, vec3 v, vec3 l, vec3 h) {
    vec3 stretch = vec3(alpha, 1.0), slope = h / stretch;
    float masking = l.z * length(v * stretch) + v.z * length(l * stretch);
    return 0.5 / PI / (alpha.x * alpha.y * square(dot(slope, slope)) * masking);
}

mat3 grain_frame(Surface s) {
    vec3 across = unit(cross(s.normal, s.anisotropy_direction));
    return mat3(cross(across, s.normal), across, s.normal);
}

vec2 grain_alpha(Surface s, Shading at) { return vec2(mix(at.alpha, 1.0, square(s.anisotropy)), at.alpha); }

// Estevez and Kulla's distribution times Neubelt's visibility.
float sheen_lobe(float roughness, float n_v, float n_l, float n_h) {
    float sharpness = 1.0 / square(max(roughness, MIN_SHEEN_ROUGHNESS));
    float distribution = (2.0 + sharpness) * pow(max(1.0 - square(n_h), 1e-7), 0.5 * sharpness) / (2.0 * PI);
    return distribution / (4.0 * (n_l + n_v - n_l * n_v));
}

// Without a change of medium, a rough wall blurs nothing.
float blur_by_ior(float ior) { return saturate(2.0 * ior - 2.0); }

// How far the indices of refraction for red and for blue lie from green's.
float dispersion_spread(Surface s) { return (s.ior - 1.0) * 0.025 * s.dispersion; }

// The path through a volume, of which a thin wall has none.
vec3 inner_path(Surface s, Shading at, float ior) {
#ifdef VOLUME
    return unit(refract(-at.to_eye, s.normal, 1.0 / ior)) * s.thickness * v_scale;
#else
    return vec3(0.0);
#endif
}

// The radiance towards the eye, for each lux from the direction `l`. `under_sheen` is what the sheen lets by.
vec3 reflect_light(Surface s, Shading at, vec3 l, float under_sheen) {
    vec3 h = unit(at.to_eye + l);
    float n_l = saturate(dot(s.normal, l)), n_h = saturate(dot(s.normal, h));
    float grazing = pow5(1.0 - saturate(dot(at.to_eye, h)));
#ifdef ANISOTROPY
    mat3 grain = grain_frame(s);
    vec3 v = at.to_eye * grain, local_l = l * grain;
    float lobe = anisotropic_ggx(grain_alpha(s, at), vec3(v.xy, at.n_v), vec3(local_l.xy, n_l), h * grain + 1e-6);
#else
    float lobe = ggx(at.alpha, at.n_v, n_l, n_h);
#endif
    vec3 body = s.albedo * (1.0 - s.metallic);
    float diffuse = (1.0 - s.transmission) * (1.0 - mix(at.lost0, at.lost90, grazing)) / PI;
    vec3 light = (body * diffuse + mix(at.f0, at.f90, grazing) * lobe) * n_l;

#ifdef TRANSMISSION
    // Light from behind comes through as its mirror image would be reflected.
    vec3 mirrored = reflect(l, s.normal), through_h = unit(at.to_eye + mirrored);
    float behind = saturate(dot(s.normal, mirrored));
    float blur = max(at.alpha * blur_by_ior(s.ior), square(MIN_ROUGHNESS));
    float passed = 1.0 - mix(at.lost0, at.lost90, pow5(1.0 - saturate(dot(at.to_eye, through_h))));
    float through = ggx(blur, at.n_v, behind, saturate(dot(s.normal, through_h))) * behind * passed * s.transmission;
    light += body * through * exp(-s.absorption * length(inner_path(s, at, s.ior)));
#endif
#ifdef SHEEN
    light = light * under_sheen + s.sheen_color * sheen_lobe(s.sheen_roughness, at.n_v, n_l, n_h) * n_l;
#endif
#ifdef CLEARCOAT
    vec3 cosines = clamp(s.clearcoat_normal * mat3(at.to_eye, l, h), vec3(1e-4, 0.0, 0.0), vec3(1.0));
    float coat = ggx(square(max(s.clearcoat_roughness, MIN_ROUGHNESS)), cosines.x, cosines.y, cosines.z);
    light = mix(light, vec3(coat * cosines.y), at.coat);
#endif
    return light;
}
