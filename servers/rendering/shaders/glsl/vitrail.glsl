// The engine's values for users' shaders, as docs/shaders.md describes them. See `builtin_uniforms.py`.
// They are macros, so a shader pays only for those that it reads. The host defines CUSTOM_VIEW.
#include "common.glsl"
#include "views.glsl"

UNIFORMS(Engine) {
    mat4 view; // these three are the first camera's: a shader that reads them is drawn for one view at a time
    mat4 projection;
    mat4 view_projection;
    vec3 origin;
    float time;
} engine;

#define vitrail_view engine.view
#define vitrail_projection engine.projection
#define vitrail_view_projection engine.view_projection
#define vitrail_camera_position (engine.origin + CAMERA(CUSTOM_VIEW).offset)
#define vitrail_resolution (views.size / views.tile.zw)
#define vitrail_time engine.time
#define CUSTOM_PIXEL in_picture(CUSTOM_VIEW, gl_FragCoord.xy)

#ifdef OUT_COLOR
#include "environment.glsl"
#define vitrail_ambient ENVIRONMENT(CUSTOM_VIEW).ambient
#else
#define vitrail_ambient vec3(0.0)
#endif

const int VITRAIL_OMNI = 0, VITRAIL_SPOT = 1, VITRAIL_DIRECTIONAL = 4;

struct VitrailLight {
    vec3 position;
    float range;
    vec3 direction;
    int kind;
    vec3 color;
    float attenuation; // the power of the distance that divides its light
    vec2 cone; // the cosines of the inner and outer angles
};

#ifdef LIGHT_LIST
UNIFORMS(LightList) {
    int count;
    VitrailLight list[255];
} light_list;
#define vitrail_light_count light_list.count
#define vitrail_lights light_list.list
#else
VitrailLight vitrail_lights[1]; // in a pass that has no light
#define vitrail_light_count 0
#endif

// The illuminance at a point, on a surface that faces the light.
vec3 vitrail_light_at(VitrailLight light, vec3 position, out vec3 to_light) {
    to_light = -light.direction;
    if (light.kind == VITRAIL_DIRECTIONAL) return light.color;
    vec3 offset = light.position - position;
    float distance2 = max(dot(offset, offset), 1e-12);
    to_light = offset * inversesqrt(distance2);
    float lit = max(1.0 - square(distance2 / square(light.range)), 0.0) * pow(distance2, -0.5 * light.attenuation);
    if (light.kind == VITRAIL_SPOT) {
        lit *= square(saturate((dot(to_light, -light.direction) - light.cone.y) / max(light.cone.x - light.cone.y, 1e-3)));
    }
    return light.color * lit;
}
