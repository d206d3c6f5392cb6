// Interference in a thin film over a base, after Belcour and Barla (2017), as KHR_materials_iridescence has it.

// The eye's response to a path difference in nanometres: Gaussians fitted to the Fourier transforms of CIE XYZ.
vec3 film_response(float path, vec3 shift) {
    const vec3 HEIGHT = vec3(5.4856e-13, 4.4201e-13, 5.2481e-13);
    const vec3 PLACE = vec3(1.6810e6, 1.7953e6, 2.2084e6);
    const vec3 VARIANCE = vec3(4.3278e9, 9.3046e9, 6.6121e9);
    const mat3 XYZ_TO_RGB =
        mat3(3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.0415560, 1.0572252);
    float phase = 2.0 * PI * path * 1e-9;
    vec3 xyz = HEIGHT * sqrt(2.0 * PI * VARIANCE) * cos(PLACE * phase + shift) * exp(-VARIANCE * square(phase));
    xyz.x += 9.7470e-14 * sqrt(2.0 * PI * 4.5282e9) * cos(2.2399e6 * phase + shift.x) * exp(-4.5282e9 * square(phase));
    return XYZ_TO_RGB * xyz / 1.0685e-7;
}

vec3 interface_reflectance(vec3 ior, float outer_ior, float cosine) {
    vec3 amplitude = (ior - outer_ior) / (ior + outer_ior);
    return mix(amplitude * amplitude, vec3(1.0), pow(max(1.0 - cosine, 1e-7), 5.0));
}

vec3 thin_film(float cosine, float film_ior, float thickness, vec3 base_f0) {
    float inner_cosine = sqrt(max(1.0 - (1.0 - square(cosine)) / square(film_ior), 0.0));
    vec3 root = sqrt(clamp(base_f0, 0.0, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    float top = interface_reflectance(vec3(film_ior), 1.0, cosine).x;
    vec3 bottom = interface_reflectance(base_ior, film_ior, inner_cosine);

    // Light turns by half a wave where it meets a denser medium.
    vec3 shift = PI + PI * vec3(lessThan(base_ior, vec3(film_ior)));
    float path = 2.0 * film_ior * thickness * inner_cosine;
    vec3 round_trip = clamp(top * bottom, 1e-5, 0.9999);
    vec3 returned = square(1.0 - top) * bottom / (1.0 - round_trip);

    vec3 reflectance = top + returned, amplitude = returned - (1.0 - top);
    for (float order = 1.0; order <= 2.0; order++) {
        amplitude *= sqrt(round_trip);
        reflectance += 2.0 * amplitude * film_response(order * path, order * shift);
    }
    return max(reflectance, 0.0);
}
