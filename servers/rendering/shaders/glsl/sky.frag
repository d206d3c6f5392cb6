// The panorama as a backdrop.
#include "views.glsl"
#include "outputs.glsl"
#include "fog.glsl"

TEXTURE(sampler2D, panorama);

vec3 ray_through(int view, vec2 pixel) { return normalize(unproject(view, pixel, 1.0) - unproject(view, pixel, 0.0)); }

#ifdef SUN_RADIUS
// A procedural sky's sun and its haze. The disc is far dimmer than its light would make it, or it would flood any glow.
vec3 sun(vec3 ray, float pixel_angle) {
    float angle = distance(ray, environment.sky_main_direction), rise = RISE(ray);
    float disc = saturate((SUN_RADIUS - angle) / max(pixel_angle, 1e-6) + 0.5) * saturate(rise / max(pixel_angle, 1e-6));
    float haze = 0.2 * exp(-20.0 * angle) + (0.02 + 0.15 * exp(-8.0 * abs(rise))) * exp(-2.5 * angle);
    return environment.sky_main_irradiance * (10.0 * disc + haze * saturate(1.0 + 20.0 * rise));
}
#endif

void main() {
    int view = FRAGMENT_VIEW;
    vec2 pixel = gl_FragCoord.xy - vec2(0.0, float(view) * views.size.y);
    vec3 ray = ray_through(view, pixel), direction = environment.to_sky * ray;
    vec2 uv = vec2(0.5 + atan(direction.z, direction.x + 1e-12) / (2.0 * PI), atan(length(direction.xz), direction.y) / PI);
    // Derivatives of uv jump at the seam and the poles, so the level comes from the angle that a pixel spans.
    float pixel_angle = distance(ray, ray_through(view, pixel + vec2(0.0, 1.0)));
    float texels = pixel_angle * float(textureSize(panorama, 0).y) / PI;
    vec3 light = textureLod(panorama, uv, log2(max(texels, 1.0))).rgb * environment.sky_energy;
#ifdef SUN_RADIUS
    light += sun(ray, pixel_angle);
#endif
#ifdef FOG
    float cover = fog_cover(CAMERA(view).height, unproject(view, pixel, 0.0), 1e6 * ray);
    light = mix(light, environment.fog_color, environment.fog_sky_affect * cover);
#endif
    write_color(light, 1.0, 0.0);
#ifdef SURFACE_OUTPUTS
    CLEAR_SURFACE_OUTPUTS
#endif
}
