// The first half of a step: follows each path to its next surface, and finds the light that arrives there.
#include "tracing/lights.glsl"
#ifdef LENS_RANGE
#include "lens_range.glsl"
#endif

layout(location = 0) out uvec4 out_hit[3]; // see `tracing/hit.glsl`

void write_hit(Hit hit, LightSample arriving, float weight) {
    out_hit[0] = uvec4(hit.item, hit.triangle, floatBitsToUint(hit.weights));
    out_hit[1] = floatBitsToUint(vec4(arriving.direction, arriving.pdf));
    out_hit[2] = floatBitsToUint(vec4(arriving.light, weight));
}

void main() {
    Path path = read_path();
    uvec2 layers = uvec2(tile.layers, has(path, SHARP) ? 0u : tile.layers);
    Ray ray = Ray(path.origin, path.direction, 0.0, ENDLESS, layers, RASTERIZED, has(path, UNBENT));
    if (has(path, UNSCATTERED)) {
#ifdef LENS_RANGE
        vec2 depths = lens_range(0, path.direction) - distance(path.origin, tile.eye);
#else
        vec2 depths = (tile.depths + dot(path.origin - tile.eye, CAMERA(0).back)) / -dot(path.direction, CAMERA(0).back);
#endif
        ray.near = path.bounce == 0u ? depths.x : 0.0;
        ray.far = min(depths.y, ENDLESS);
    }
    Hit hit = nearest_hit(ray, PATH);

    vec4 sky = sky_at(path.direction);
#ifdef SKY_IS_BACKDROP
    sky = vec4(has(path, SHARP) ? sky.rgb : vec3(0.0), 0.0); // mirrors and glass show it, but it lights nothing
#endif
    LightSample beyond = LightSample(path.direction, ENDLESS, sky.rgb * mis_weight(path.pdf, sky.a) + environment.ambient, 0.0);
    if (hit.item == MISSED) {
        write_hit(hit, beyond, 0.0);
        return;
    }

    Point p = point_at(hit);
    float shadow;
    LightSample arriving = sample_lights(path, hit, p, shadow);
    if ((words_at(hit.item + HEADER).y & CATCHER) != 0u && has(path, UNREFLECTED)) {
        write_hit(Hit(MISSED, 0u, vec2(0.0)), beyond, shadow * saturate(floats_at(hit.item + TINT).a));
        return;
    }
    float emission_weight = 1.0;
#ifdef EMITTERS
    emission_weight = mis_weight(path.pdf, emitter_pdf(hit, p, path.direction, path.travelled + ray.far));
#endif
    write_hit(hit, arriving, emission_weight);
}
