// See `passes/environment.py`.
#include "common.glsl"

struct EnvironmentValues {
    vec4 background; // linear, with straight alpha
    vec3 ambient;
    float exposure;
    mat3 to_sky;
    vec3 sky_main_direction;
    float sky_energy;
    vec3 sky_main_irradiance;
    float glow_intensity;
    vec3 fog_color;
    float fog_density;
    float fog_height;
    float fog_height_falloff;
    float fog_sky_affect;
    float glow_threshold;
    float occlusion_radius;
    float occlusion_intensity;
};

#ifdef ENVIRONMENT_PER_VIEW
#include "views.glsl"
UNIFORMS(Environments) { EnvironmentValues each[MANY_VIEWS]; } environments;
#define ENVIRONMENT(view) environments.each[view]
#else
UNIFORMS(Environments) { EnvironmentValues each[1]; } environments;
#define ENVIRONMENT(view) environments.each[0]
#endif
#define environment ENVIRONMENT(FRAGMENT_VIEW)
// How far a vector of the world leads up.
#define RISE(vector) (environment.to_sky * (vector)).y
