// What `extend.frag` found, and the ways of the second half of a step that need no material.
#define WRITES_PATHS
#include "rays/scene.glsl"
#include "tracing/path.glsl"
#include "environment.glsl"
#ifdef FOG
#include "fog.glsl"
#endif

TEXTURE(usampler2DArray, hits);

struct Arrival {
    Hit hit;
    vec3 to_light;
    float light_pdf;
    vec3 light;   // from there, over its density. If the path has left the scene, the sky's
    float weight; // of the surface's emission. If the path has left the scene, how dark a shadow it crossed
};

Arrival read_arrival() {
    uvec4 hit = texelFetch(hits, ivec3(gl_FragCoord.xy, 0), 0);
    vec4 way = uintBitsToFloat(texelFetch(hits, ivec3(gl_FragCoord.xy, 1), 0));
    vec4 light = uintBitsToFloat(texelFetch(hits, ivec3(gl_FragCoord.xy, 2), 0));
    return Arrival(Hit(hit.x, hit.y, uintBitsToFloat(hit.zw)), way.xyz, way.w, light.rgb, light.w);
}

// The colour that mirrors and glass have given a path, without the noise of its choices between them.
vec3 tint_of(Path path) { return path.throughput / max(max3(path.throughput), 1e-30); }

// The share of fog between two distances. It is not lit, so as in the rasteriser it only veils what the eye sees.
float fog_along(Path path, float start, float end) {
#ifdef FOG
    vec3 origin = path.origin - tile.eye + start * path.direction;
    if (has(path, SHARP)) return fog_cover(CAMERA(0).height, origin, (end - start) * path.direction);
#endif
    return 0.0;
}
