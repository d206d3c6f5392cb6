// The path that a pixel follows. When one ends, the pixel starts its next sample, so that none waits for another.
#include "tracing/tile.glsl"
#include "tracing/packing.glsl"

TEXTURE(usampler2DArray, paths);

const uint MAX_BOUNCES = 100u; // `integrator.py` knows it

// What has happened along a path.
const uint UNSCATTERED = 1u; // it is still the camera's ray
const uint UNBENT = 2u;      // it has at most passed thin glass, so it culls faces as the rasteriser does
const uint UNREFLECTED = 4u; // it has at most passed glass, so it can show the background
const uint SHARP = 8u;       // it has met nothing rough
const uint UNGUIDED = 16u;   // it has yet to give the denoiser an albedo and a normal
// What its last step adds to the picture.
const uint COVERS = 32u, EXACT = 64u, SHADOWED = 128u, SECOND_HALF = 256u;

// What random numbers are for, at each bounce.
const uint FOR_PIXEL = 0u, FOR_LIGHT = 1u, FOR_KIND = 2u, FOR_LIGHT_POINT = 3u, FOR_LOBE = 4u, FOR_DIRECTION = 5u;
const uint FOR_ALPHA = 6u;

struct Path {
    vec3 origin, direction, throughput;
    float pdf;       // of its last reflection; 0 if no light was sampled there
    float travelled; // since then, up to `origin`
    uint medium;     // the material of the solid glass that it last entered; 0 once it has left any
    uint left;       // samples, with this one
    uint bounce, flags;
    uvec2 sequence;
};

// What one step adds to its pixel.
struct Gain {
    vec3 light;
    vec3 emitted; // straight at the camera. It has no noise, and is kept from the denoiser
    vec3 albedo, normal;
    uint flags;
};

const Gain NO_GAIN = Gain(vec3(0.0), vec3(0.0), vec3(0.0), vec3(0.0), 0u);

uvec4 path_layer(int layer) { return texelFetch(paths, ivec3(gl_FragCoord.xy, layer), 0); }
uint samples_left() { return path_layer(0).w & 0xFFFFu; }
bool has(Path path, uint flag) { return (path.flags & flag) != 0u; }
vec2 random(Path path, uint use) { return sobol_pair(path.sequence, path.bounce << 8 | use); }

Path read_path() {
    uvec4 first = path_layer(0), second = path_layer(1);
    vec2 weighing = unpack_pair(second.w);
    uint left = samples_left();
    Path path = Path(
        uintBitsToFloat(first.xyz), unpack_direction(second.xy), unpack_color(path_layer(2).xy), weighing.x, weighing.y,
        second.z, left, first.w >> 16 & 127u, first.w >> 23, sequence_of(tile.end - left)
    );
    if (path.bounce > 0u) return path;
    vec3 ray = unproject(0, floor(gl_FragCoord.xy) + vec2(tile.corner) + random(path, FOR_PIXEL), 1.0);
#ifdef ORTHOGRAPHIC
    vec3 origin = tile.eye + ray + CAMERA(0).back, direction = -CAMERA(0).back;
#else
    vec3 origin = tile.eye, direction = normalize(ray);
#endif
    uint flags = UNSCATTERED | UNBENT | UNREFLECTED | SHARP | UNGUIDED;
    return Path(origin, direction, vec3(1.0), 0.0, 0.0, 0u, left, 0u, flags, path.sequence);
}

Gain read_gain() {
    uvec4 last = path_layer(3);
    vec3 root = unpack_guide(last.z);
    return Gain(
        unpack_color(path_layer(2).zw), unpack_color(last.xy), 2.0 * root * root, unpack_guide(last.w), path_layer(0).w >> 23
    );
}

#ifdef WRITES_PATHS
layout(location = 0) out uvec4 out_path[4];

// A path with no throughput has ended.
void write_path(Path path, Gain gain) {
    bool ended = !(path.throughput.r + path.throughput.g + path.throughput.b > 0.0) || path.bounce == MAX_BOUNCES - 1u;
    bool is_second = (tile.end - path.left & tile.half_of_samples) != 0u;
    uint flags = path.flags & COVERS - 1u | gain.flags | (is_second ? SECOND_HALF : 0u);
    // It is never 0, which stands for a pixel that is finished and has nothing more to add.
    uint state = (ended ? path.left - 1u | UNSCATTERED << 23 : path.left | (path.bounce + 1u) << 16) | flags << 23;
    out_path[0] = uvec4(floatBitsToUint(path.origin), state);
    out_path[1] = uvec4(pack_direction(path.direction), path.medium, pack_pair(vec2(path.pdf, path.travelled)));
    out_path[2] = uvec4(pack_color(path.throughput), pack_color(gain.light));
    out_path[3] = uvec4(pack_color(gain.emitted), pack_guide(sqrt(0.5 * max(gain.albedo, 0.0))), pack_guide(gain.normal));
}
#endif
