// The table of what rays hit. Items, triangles and materials are known by their addresses. See `world/rays`.
#include "common.glsl"
#include "table.glsl"

TEXTURE(usampler2D, ray_table);

uvec4 words_at(uint address) { return texelFetch(ray_table, table_place(int(address)), 0); }
vec4 floats_at(uint address) { return uintBitsToFloat(words_at(address)); }

mat3 floats_of(uvec4 a, uvec4 b, uvec4 c) { return mat3(uintBitsToFloat(a.xyz), uintBitsToFloat(b.xyz), uintBitsToFloat(c.xyz)); }

// The last two bits of `nth` choose it.
uint word_of(uvec4 words, uint nth) {
    uvec2 two = (nth & 2u) == 0u ? words.xy : words.zw;
    return (nth & 1u) == 0u ? two.x : two.y;
}

vec4 bytes_of(uint word) { return vec4(ivec4(word) >> ivec4(0, 8, 16, 24) & 255); }

// The texels of an item.
const uint ENTRY = 0u;    // its translation, and the root of its mesh's tree
const uint HEADER = 1u;   // its id, its flags, and the layers on which it is seen and casts shadows
const uint TO_WORLD = 2u; // three rows
const uint MESH = 5u;     // its first triangle, their count, the places of a vertex's attributes, and its material
const uint TINT = 6u;
const uint FACTORS = 7u; // metallic, roughness, its share of all emitted light, and the place of its bin
const uint ITEM_TEXELS = 8u;

// Marks the second texel of a leaf, whose last word is then an address. A triangle's leaf has its corners. An item's has
// the rows that turn a direction into its mesh, beside: its flags << 20 | where it is seen; that address; where it casts.
const uint LEAF = 0x80000000u;

const uint CULLS_BACK = 1u, CULLS_FRONT = 2u, MASKED = 4u, BLENDED = 8u, GLASS = 16u, SOLID_GLASS = 32u, CATCHER = 64u;
const uint RASTERIZED = 128u; // the path tracer cannot shade it
const uint UNLABELED = 256u;  // it adds or multiplies, and is not in the depth output

const uint NORMALS = 1u, TANGENTS = 2u, COLORS = 3u, UVS = 4u;

struct Hit {
    uint item; // MISSED if there is none
    uint triangle;
    vec2 weights; // of its second and third corner
};

const uint MISSED = 0xFFFFFFFFu;

// Transposed: `vec4(position, 1) * matrix`.
mat3x4 matrix_at(uint address) { return mat3x4(floats_at(address), floats_at(address + 1u), floats_at(address + 2u)); }

vec3 corner_weights(Hit hit) { return vec3(1.0 - hit.weights.x - hit.weights.y, hit.weights); }

// As the `face` output has it. These numbers follow a mesh's triangles, four to a texel.
uint face_number(Hit hit) {
    uvec4 mesh = words_at(hit.item + MESH);
    uint nth = hit.triangle - mesh.x;
    return word_of(words_at(mesh.x + mesh.y + (nth >> 2)), nth);
}

// An attribute at a triangle's corners, or `absent` at each.
mat3x4 at_corners(uvec3 corners, uint places, uint which, vec4 absent) {
    uint place = places >> 4u * which & 15u;
    if (place == 0u) return mat3x4(absent, absent, absent);
    return mat3x4(floats_at(corners.x + place), floats_at(corners.y + place), floats_at(corners.z + place));
}

// For a vector whose square could overflow or vanish.
vec3 direction_of(vec3 v) { return unit(v / max(max3(abs(v)), 1e-37)); }

// Two axes across a unit vector, and then the vector (Duff and others, 2017).
mat3 basis_around(vec3 n) {
    float side = n.z < 0.0 ? -1.0 : 1.0, a = -1.0 / (side + n.z), b = n.x * n.y * a;
    return mat3(1.0 + side * n.x * n.x * a, side * b, -side * n.x, b, side + n.y * n.y * a, -n.y, n);
}

// The geometry at a hit, in the world. Normals are those of the triangle's front.
struct Point {
    vec3 position, flat_normal, normal;
    float area;      // of the triangle
    float clearance; // how far off the surface a ray must start, so that rounding cannot put it behind
    mat3 corners, normals, to_world;
    uvec3 vertices;
    uint places;
};

Point point_at(Hit hit) {
    Point p;
    mat3x4 model = matrix_at(hit.item + TO_WORLD);
    vec3 weights = corner_weights(hit), shift = vec3(model[0].w, model[1].w, model[2].w);
    p.vertices = words_at(hit.triangle).xyz;
    p.places = words_at(hit.item + MESH).z;
    p.to_world = transpose(mat3(model));
    mat3 local = mat3(floats_at(p.vertices.x).xyz, floats_at(p.vertices.y).xyz, floats_at(p.vertices.z).xyz);
    p.corners = p.to_world * local + mat3(shift, shift, shift);
    mat2x3 edges = p.to_world * mat2x3(local[1] - local[0], local[2] - local[0]);
    p.position = p.corners[0] + edges * hit.weights;

    mat3 axes = p.to_world / max(max3(abs(p.to_world[0]) + abs(p.to_world[1]) + abs(p.to_world[2])), 1e-37);
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    float handedness = dot(axes[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    vec3 across = cross(edges[0], edges[1]) * handedness;
    p.flat_normal = direction_of(across);
    p.area = 0.5 * dot(across, p.flat_normal);
    p.normals = cofactors * mat3(at_corners(p.vertices, p.places, NORMALS, vec4(0.0))) * handedness;
    for (int nth = 0; nth < 3; nth++) p.normals[nth] = direction_of(p.normals[nth]);
    p.normal = unit(p.normals * weights + 1e-6 * p.flat_normal);

    vec3 reach = max(max(abs(local[0]), abs(local[1])), abs(local[2]));
    reach = mat3(abs(p.to_world[0]), abs(p.to_world[1]), abs(p.to_world[2])) * reach + abs(shift);
    p.clearance = 2e-6 * dot(reach, abs(p.flat_normal)) + 2e-7 * max3(reach);
    return p;
}

// Where a ray starts that leaves the point in this direction.
vec3 leaving(Point p, vec3 direction) {
    return p.position + p.flat_normal * (dot(direction, p.flat_normal) < 0.0 ? -p.clearance : p.clearance);
}
