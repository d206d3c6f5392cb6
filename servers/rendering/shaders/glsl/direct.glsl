// The light that comes straight from lights.
#include "brdf.glsl"
#include "shadows.glsl"

bool is_on_layers(int layers) {
#ifdef LIGHT_MASKS
    return (layers & int(v_factors.z)) != 0;
#else
    return true;
#endif
}

// Light from behind reflects nothing, so its shadow need not be looked up.
bool may_reach(Surface s, vec3 l) {
#if defined(TRANSMISSION) || defined(CLEARCOAT)
    return true;
#else
    return dot(s.normal, l) > 0.0;
#endif
}

#ifdef SUNS
struct Sun {
    vec3 to_light;
    int layers;
    vec3 color;
};

// Those with shadows come first.
#ifdef SUNS_PER_VIEW
UNIFORMS(Suns) { Sun each[512]; } suns;
#define SUN(nth) suns.each[FRAGMENT_VIEW * SUNS + nth]
#else
UNIFORMS(Suns) { Sun each[SUNS]; } suns;
#define SUN(nth) suns.each[nth]
#endif

vec3 from_suns(Surface s, Shading at, float under_sheen) {
    vec3 sum = vec3(0.0);
    for (int sun = 0; sun < SUNS; sun++) {
        float lit = float(is_on_layers(SUN(sun).layers));
#ifdef SHADOWED_SUNS
        if (sun < SHADOWED_SUNS && is_shadowed && may_reach(s, SUN(sun).to_light)) lit *= sun_shadow(sun, at);
#endif
        sum += reflect_light(s, at, SUN(sun).to_light, under_sheen) * SUN(sun).color * lit;
    }
    return sum;
}
#endif

#ifdef LOCAL_LIGHTS
#include "light_table.glsl"

vec3 from_light(int light, Surface s, Shading at, vec3 position, float under_sheen, inout vec3 ambient) {
    vec4 place = light_field(light, PLACE), color = light_field(light, COLOR);
    int kind = int(color.w) & 7;
    if (!is_on_layers(int(color.w) >> 3)) return vec3(0.0);
    vec3 to_light = place.xyz - position;
#ifdef AMBIENT_LIGHTS
    if (kind == AMBIENT_SPHERE || kind == AMBIENT_BOX) {
        if (is_inside_volume(light, kind, to_light)) ambient += color.rgb;
        return vec3(0.0);
    }
#endif
#ifdef TABLED_SUNS
    if (kind == DIRECTIONAL) to_light = light_field(light, AXES + 2).xyz;
#endif
    vec3 l;
    float lit = falloff(light, place.w, to_light, l);
#ifdef LAMP_TAPS
    vec4 lens = light_field(light, LENS);
    if (lens.y != 0.0 && lit > 0.0 && is_shadowed && may_reach(s, l)) lit *= local_shadow(lens, light_axes(light), to_light, at);
#endif
    return reflect_light(s, at, l, under_sheen) * color.rgb * lit;
}

#ifdef FEW_LAMPS
vec3 from_local_lights(Surface s, Shading at, float under_sheen, inout vec3 ambient) {
    vec3 sum = vec3(0.0), position = about_first_camera(at.position);
    for (int nth = 0; nth < FEW_LAMPS; nth++) sum += from_light(FIRST_LAMP + nth, s, at, position, under_sheen, ambient);
    return sum;
}
#else
#include "fragment_cell.glsl"

vec3 from_local_lights(Surface s, Shading at, float under_sheen, inout vec3 ambient) {
    int start = fragment_cell(), header = int(cell_word(start));
    vec3 sum = vec3(0.0), position = about_first_camera(at.position);
    // These loops test at their ends: llvmpipe would run the body of a `for` once more, with all its lanes off.
    int word = header & 0xFFFF, end = header >> 16;
    if (word < end) do {
        uint bits = cell_word(start + 1 + word);
        if (bits != 0u) do {
            sum += from_light(32 * word + lowest_bit(bits), s, at, position, under_sheen, ambient);
            bits &= bits - 1u;
        } while (bits != 0u);
    } while (++word < end);
    return sum;
}
#endif
#endif
