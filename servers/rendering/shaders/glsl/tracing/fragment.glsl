// Stands in for `fragment.glsl` and the varyings, so that a hit is shaded by the rasteriser's own material code.
#include "rays/scene.glsl"

vec3 v_position, v_factors, v_scale;
vec4 v_color;
vec2 v_uv0, v_uv1, v_uv2, v_uv3;

Point point;
vec3 eye_direction, hit_weights;
uint hit_material;
float hit_side; // -1 on the back of the triangle

vec3 towards_eye() { return eye_direction; }

// A pixel's samples do the filtering that mipmaps would.
vec4 sample_inside(sampler2D map, vec2 uv) { return textureLod(map, uv, 0.0); }

mat3x4 of_corners(uint which, vec4 absent) { return at_corners(point.vertices, point.places, which, absent); }

void begin_fragment(Hit hit, vec3 direction) {
    point = point_at(hit);
    eye_direction = -direction;
    hit_material = words_at(hit.item + MESH).w;
    hit_weights = corner_weights(hit);
    hit_side = dot(direction, point.flat_normal) > 0.0 ? -1.0 : 1.0;
    v_position = point.position;
    v_factors = floats_at(hit.item + FACTORS).xyz;
    v_scale = vec3(0.0); // a path measures its own way through a volume
    v_color = floats_at(hit.item + TINT) * (of_corners(COLORS, vec4(1.0)) * hit_weights);
#include "read_uvs"
}

#ifdef READS_TANGENTS
mat3 tangent_frame(vec3 normal, vec2 uv) {
    vec3 front = normal * hit_side;
    vec4 given = of_corners(TANGENTS, vec4(0.0)) * hit_weights;
    mat3x4 uvs = of_corners(UVS + TANGENT_UV_SET, vec4(0.0));
    vec2 first = uvs[1].xy - uvs[0].xy, second = uvs[2].xy - uvs[0].xy;
    mat2x3 along = mat2x3(point.corners[1] - point.corners[0], point.corners[2] - point.corners[0])
                 * mat2(second.y, -first.y, -second.x, first.x) * sign(first.x * second.y - second.x * first.y);
    vec3 along_u = direction_of(given.w != 0.0 ? point.to_world * given.xyz : along[0]);
    vec3 tangent = unit(along_u - front * dot(front, along_u)), bitangent = cross(front, tangent);
    float handedness = given.w != 0.0 ? given.w * determinant(point.to_world) : -dot(bitangent, along[1]);
    return mat3(tangent * hit_side, bitangent * (handedness < 0.0 ? -hit_side : hit_side), normal);
}
#endif
