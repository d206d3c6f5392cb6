// Drawing directions, and weighing two ways of finding one light.
#include "common.glsl"

// Veach's power heuristic. A density of 0 stands for a way that has no rival.
float mis_weight(float pdf, float rival) { return pdf > 0.0 ? 1.0 / (1.0 + square(rival / pdf)) : 1.0; }

vec3 on_sphere(float turns, float height) {
    float angle = 2.0 * PI * turns;
    return vec3(sqrt(max(1.0 - height * height, 0.0)) * vec2(cos(angle), sin(angle)), height);
}

// About +Z, with the density cos / pi.
vec3 cosine_direction(vec2 u) { return on_sphere(u.x, sqrt(1.0 - u.y)); }

// A facet of a GGX surface about +Z, as often as it is seen from `v` (Dupuy and Benyoub, 2023).
vec3 visible_facet(vec2 alpha, vec3 v, vec2 u) {
    vec3 stretch = vec3(alpha, 1.0), stretched = unit(v * stretch);
    return unit((on_sphere(u.x, mix(1.0, -stretched.z, u.y)) + stretched) * stretch);
}
