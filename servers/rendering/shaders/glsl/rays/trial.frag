// A ray to be timed. Like most of a path tracer's, it leaves a random triangle in a random direction.
#include "rays/traversal.glsl"

layout(location = 0) out uint out_triangle;

uint next_random(inout uint state) {
    state = (state ^ state >> 15) * 0x9E3779B1u + 1u;
    return state >> 8;
}

void main() {
    uint state = uint(gl_FragCoord.y) * 0x85EBCA6Bu + uint(gl_FragCoord.x);
    next_random(state);
    uint item = ray_scene.first_item + ITEM_TEXELS * (next_random(state) % ray_scene.items);
    uvec4 mesh = words_at(item + MESH);
    Point p = point_at(Hit(item, mesh.x + next_random(state) % mesh.y, vec2(0.3)));
    vec3 direction = unit(vec3(next_random(state), next_random(state), next_random(state)) - 8388608.0);
    Ray ray = Ray(leaving(p, direction), direction, 0.0, ENDLESS, uvec2(0xFFFFFu), 0u, false);
    out_triangle = nearest_hit(ray, PATH).triangle;
}
