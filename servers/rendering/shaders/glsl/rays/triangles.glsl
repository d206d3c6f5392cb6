// Whether a ray crosses a triangle, such that none slips between two.

// How far rounding can move a point, in the transforms that were given and on the way into a mesh, as a share of the
// coordinates. Each instance rounds in its own way, so boxes and triangles are taken to be larger by this.
const float ROUNDING = 4e-7;

// A ray in the space of a mesh. Distances are still those of the world.
struct MeshRay {
    vec3 origin, direction, error;
    mat3 frame; // across it twice, and along it
    float slack; // what `error` comes to across it
};

// `to_mesh` is transposed.
MeshRay into_mesh(Ray ray, mat3 to_mesh, vec3 translation) {
    MeshRay local;
    local.origin = (ray.origin - translation) * to_mesh;
    local.direction = ray.direction * to_mesh;
    local.error = vec3(ROUNDING * max3(abs(ray.origin) + abs(translation))) * mat3(abs(to_mesh[0]), abs(to_mesh[1]), abs(to_mesh[2]));
    local.frame = basis_around(direction_of(local.direction));
    local.frame[2] /= dot(local.frame[2], local.direction);
    local.slack = dot(max(abs(local.frame[0]), abs(local.frame[1])), local.error);
    return local;
}

// The corners are seen along the ray, which is then a point (Woop and others, 2013). GLSL may fuse or reorder the
// arithmetic, so every edge is moved out by more than that can round.
// Gives the weights of two corners, the distance or ENDLESS, and a cosine that is negative at the front.
vec4 crossing(MeshRay ray, mat3 corners) {
    float slack = ray.slack + ROUNDING * max3(max(max(abs(corners[0]), abs(corners[1])), abs(corners[2])));
    corners -= mat3(ray.origin, ray.origin, ray.origin);
    vec3 x = ray.frame[0] * corners, y = ray.frame[1] * corners;
    vec3 sides = x.yzx * y.zxy - y.yzx * x.zxy;
    float area = sides.x + sides.y + sides.z;
    sides *= area < 0.0 ? -1.0 : 1.0;
    bool within = all(greaterThanEqual(sides, -slack * (abs(x.yzx - x.zxy) + abs(y.yzx - y.zxy))));
    bool beside = min(min(max3(x), max3(-x)), min(max3(y), max3(-y))) < -slack; // a sliver's edges meet far off
    vec3 weights = max(sides, 0.0);
    float total = weights.x + weights.y + weights.z;
    weights /= max(total, 1e-37);
    return vec4(weights.yz, within && !beside && total > 0.0 ? dot(ray.frame[2] * corners, weights) : ENDLESS, area);
}
