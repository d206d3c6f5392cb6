// What a shadow catcher takes from the background. It follows `lighting.glsl`.

// The share of the light on a white, matte surface that shadows and occlusion keep from it.
float caught_shadow(Surface s, vec3 geometric_normal, vec3 flat_normal) {
    const vec3 LUMINANCE = vec3(0.2126, 0.7152, 0.0722);
    s.albedo = vec3(1.0);
    s.emission = vec3(0.0);
    s.metallic = s.specular = 0.0;
    s.roughness = s.occlusion = 1.0;
    float exact, arriving = dot(shade(s, geometric_normal, flat_normal, exact), LUMINANCE);
    is_shadowed = false;
    float open = dot(shade(s, geometric_normal, flat_normal, exact), LUMINANCE);
    float lost = saturate((open - arriving) / max(open, 1e-20));
    return lost < 1e-3 ? 0.0 : lost; // rounding must leave a photo as it is
}
