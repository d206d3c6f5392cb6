// The table of lights. See `passes/lights.py`.
#include "common.glsl"
#include "table.glsl"

const int PLACE = 0;  // position, and one over the range squared
const int COLOR = 1;  // colour times intensity, and the kind plus 8 times the layers
const int CONE = 2;   // dotted with (direction to the light, 1), the root of a spot's falloff
const int AXES = 3;   // three of them; an ambient volume's are divided by its half size. The first's w is the attenuation
const int LENS = 6;   // of its shadow maps
const int BOUNDS = 7; // a sphere around all that it lights

#ifdef FEW_LAMPS
UNIFORMS(Lamps) { vec4 fields[1024]; } lamps;
vec4 light_field(int light, int field) { return lamps.fields[8 * light + field]; }

#ifdef LAMPS_PER_VIEW
#define FIRST_LAMP (FRAGMENT_VIEW * FEW_LAMPS)
#else
#define FIRST_LAMP 0
#endif
#else
TEXTURE(sampler2D, light_table);
vec4 light_field(int light, int field) { return texelFetch(light_table, table_place(8 * light) + ivec2(field, 0), 0); }
#endif

const int AMBIENT_SPHERE = 2, AMBIENT_BOX = 3, DIRECTIONAL = 4;

mat3 light_axes(int light) {
    return mat3(light_field(light, AXES).xyz, light_field(light, AXES + 1).xyz, light_field(light, AXES + 2).xyz);
}

bool is_inside_volume(int light, int kind, vec3 to_light) {
    vec3 inside = to_light * light_axes(light);
    return (kind == AMBIENT_BOX ? max3(abs(inside)) : dot(inside, inside)) <= 1.0;
}

// The lux that arrive for each candela, from the direction `l`.
float falloff(int light, float per_range2, vec3 to_light, out vec3 l) {
    float distance2 = max(dot(to_light, to_light), 1e-12), closeness = inversesqrt(distance2);
    l = to_light * closeness;
    float lit = max(1.0 - square(distance2 * per_range2), 0.0);
#ifdef LIGHT_ATTENUATION
    lit *= pow(closeness, light_field(light, AXES).w);
#else
    lit *= square(closeness);
#endif
#ifdef SPOT_LIGHTS
    lit *= square(saturate(dot(vec4(l, 1.0), light_field(light, CONE))));
#endif
    return lit;
}
