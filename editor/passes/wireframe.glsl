// Finds the triangles' edges in the picture, so it needs neither a polygon mode, which OpenGL ES lacks, nor a copy
// of the indices. `image` holds `triangle_noise()`, which bends at an edge, then a shade and the coverage.

float bend(vec2 before, vec2 at, vec2 after) {
    vec2 change = abs(before - 2.0 * at + after);
    vec2 rounding = 0.02 * abs(after - before) + 4e-6 * at;
    return dot(change, step(rounding, change));
}

// An edge bends the two pixels beside it, each by how near it is. That share makes a smooth line, one pixel wide.
float edge(int x, int y) {
    vec2 a = texel(image, -2 * x, -2 * y).xy, b = texel(image, -x, -y).xy, c = texel(image, 0, 0).xy;
    vec2 d = texel(image, x, y).xy, e = texel(image, 2 * x, 2 * y).xy;
    float own = bend(b, c, d);
    return own / max(own + max(bend(a, b, c), bend(c, d, e)), 1e-30);
}

vec4 paint() {
    vec4 here = texel(image, 0, 0);
    float line = max(edge(1, 0), edge(0, 1));
    return vec4(mix(vec3(0.10, 0.11, 0.13) + 0.16 * here.z, vec3(0.86, 0.9, 0.96), here.w > 0.0 ? line : 1.0), max(here.w, line));
}
