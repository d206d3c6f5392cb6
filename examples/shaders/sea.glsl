// A surface shader: it moves the vertices and describes the water, and the engine adds the lights.
#include "dusk.glsl"

#type vertex
void vertex(inout Vertex v) {
    v.position.y = swell(v.position.xz, 3).x * exp(-0.02 * length(v.position));
}

#type surface
uniform vec3 deep = vec3(0.0, 0.03, 0.05);

void surface(inout Surface s) {
    vec3 away = vitrail_position - vitrail_camera_position, ray = normalize(away);
    float nearness = exp(-0.012 * length(away));
    vec2 slopes = swell(vitrail_position.xz, 11).yz * nearness;
    s.normal = normalize(vec3(-slopes.x, 1.0, -slopes.y));
    s.albedo = deep;
    s.roughness = mix(0.35, 0.14, nearness);
    s.emission = dusk(reflect(ray, s.normal)) * mix(0.02, 0.8, pow(1.0 - abs(dot(ray, s.normal)), 5.0));
}
