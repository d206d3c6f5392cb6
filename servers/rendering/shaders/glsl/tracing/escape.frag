// The second half of a step, for a path that has left the scene. The camera's own rays leave the pixel uncovered, so
// the sky or the background shows as it does behind a rasterised scene.
#include "tracing/hit.glsl"
#include "background.glsl"

void main() {
    Path path = read_path();
    Arrival arrival = read_arrival();
    Gain gain = NO_GAIN;
    if (has(path, UNSCATTERED)) {
        gain.flags = random(path, FOR_ALPHA).x < arrival.weight ? SHADOWED : 0u;
    } else {
        vec3 light = mix(arrival.light, environment.fog_color, environment.fog_sky_affect * fog_along(path, 0.0, 1e6));
#ifndef SHOWS_SKY
        vec4 background = background_at(ivec2(gl_FragCoord.xy) + tile.corner);
        if (has(path, UNREFLECTED)) {
            light = mix(light, background.rgb / max(environment.exposure, 1e-20), background.a);
            gain.flags = background.a > 0.5 ? EXACT : 0u;
        }
#endif
        gain.light = path.throughput * light * (1.0 - arrival.weight);
        if (has(path, UNGUIDED)) {
            gain.albedo = tint_of(path);
            gain.normal = path.direction;
        }
    }
    path.throughput = vec3(0.0);
    write_path(path, gain);
}
