// `trace`, with the device walking its own structures. Those offer boxes, and triangles are tested as in our own walk.
#include "rays/triangles.glsl"

ACCELERATION_STRUCTURE(scene_structure);

// `ray.far` becomes the distance of the hit.
Hit trace(inout Ray ray, const int purpose, inout Passed passed) {
    Hit nearest = Hit(MISSED, 0u, vec2(0.0));
    if (!has_length(ray)) return nearest;
    float start = min(ray.near, 0.0); // a query's distances may not be negative
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene_structure, gl_RayFlagsNoneEXT, 0xFFu, ray.origin + start * ray.direction, ray.near - start, ray.direction, ray.far - start);

    MeshRay local = MeshRay(vec3(0.0), vec3(0.0), vec3(0.0), mat3(1.0), 0.0);
    uint leaf = MISSED, item = MISSED, flags = 0u, first_triangle = 0u;
    bool meets = false;
    while (rayQueryProceedEXT(query)) {
        uint offered = ray_scene.root + 3u * uint(rayQueryGetIntersectionInstanceCustomIndexEXT(query, false));
        if (offered != leaf) {
            leaf = offered;
            uvec4 a = words_at(leaf), b = words_at(leaf + 1u), c = words_at(leaf + 2u);
            item = b.w - LEAF;
            flags = a.w >> 20;
            meets = can_meet(ray, flags, uvec2(a.w & 0xFFFFFu, c.w));
            local = into_mesh(ray, floats_of(a, b, c), floats_at(item + ENTRY).xyz);
            first_triangle = words_at(item + MESH).x;
        }
        uint triangle = first_triangle + uint(rayQueryGetIntersectionPrimitiveIndexEXT(query, false));
        uvec3 vertices = words_at(triangle).xyz;
        vec4 found = crossing(local, floats_of(words_at(vertices.x), words_at(vertices.y), words_at(vertices.z)));
        Hit hit = Hit(item, triangle, found.xy);
        if (!meets || !is_nearer(ray, found.z, hit, nearest) || is_culled(ray, flags, found.w)) continue;
#ifdef SEE_THROUGH
        if (!is_opaque(purpose, flags) && !stops(purpose, ray, hit, flags, found.z, found.w, passed)) continue;
#endif
        nearest = hit;
        ray.far = found.z;
        if (purpose == SHADOW) break;
        rayQueryGenerateIntersectionEXT(query, found.z - start);
    }
    return nearest;
}
