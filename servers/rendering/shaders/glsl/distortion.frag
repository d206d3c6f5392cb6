// Takes a lens's pixels from one of its pinhole faces. See `passes/distortion.py`.
#include "views.glsl"
#ifdef OVER_BACKGROUND
#include "background.glsl"
#endif

UNIFORMS(Face) {
    mat3 to_texels; // from a ray; z is the face's depth for each metre of the lens's
    vec4 bounds;    // of the texels that it gives: left, top, right and bottom
    vec2 size;
    int first_view; // that the source holds
} face;

TEXTURE(sampler2D, rays);
TEXTURE(SAMPLER, source);
layout(location = 0) out VALUE out_value;

int view_top() { return (FRAGMENT_VIEW - face.first_view) * int(face.size.y); }

#if defined(FILTERED)
const int MOST_TAPS = 4;

// Bilinear filtering already blurs as a box of sqrt(2) texels does. Taps along each side of the pixel add only what
// is missing of the pixel's own box, which keeps the picture sharp.
vec2 tap_spacing(vec2 side, out int taps) {
    float texels = max(length(side), 1e-6);
    taps = clamp(int(ceil(0.5 * texels)), 2, MOST_TAPS);
    return side / texels * sqrt(max(texels * texels - 2.0, 0.0) / float(taps * taps - 1));
}

vec4 resampled(vec2 place, mat2 sides) {
    ivec2 taps;
    mat2 spacing = mat2(tap_spacing(sides[0], taps.x), tap_spacing(sides[1], taps.y));
    vec2 first = place - spacing * (0.5 * vec2(taps - 1)), extent = vec2(textureSize(source, 0));
    vec4 sum = vec4(0.0);
    for (int row = 0; row < taps.y; row++) {
        for (int column = 0; column < taps.x; column++) {
            vec2 tap = clamp(first + spacing * vec2(column, row), vec2(0.5), face.size - 0.5);
            sum += textureLod(source, (tap + vec2(0, view_top())) / extent, 0.0);
        }
    }
    sum /= float(taps.x * taps.y);
#ifdef OVER_BACKGROUND
    vec4 background = read_background();
    sum.rgb += background.rgb * background.a * (1.0 - sum.a);
#endif
    return sum;
}
#elif defined(SLOPED)
vec4 fetch(ivec2 texel) {
    vec4 value = texelFetch(source, texel + ivec2(0, view_top()), 0);
#ifdef DEPTH
    value = vec4(value.x > 0.0 ? 1.0 / value.x : 0.0); // which is linear across a plane
#endif
    return value;
}

// The change for each texel along an axis, from whichever side runs straighter. It is zero if neither runs straight,
// so no value is ever mixed with one from across an edge. NaN compares as not straight.
vec4 slope(ivec2 texel, ivec2 axis, vec4 here) {
    vec4 best = vec4(0.0);
    float least_bend = 3e38;
    for (int side = -1; side < 2; side += 2) {
        vec4 next = fetch(texel + side * axis), change = next - here;
        float bend = length(fetch(texel + 2 * side * axis) - next - change);
        if (bend < least_bend && bend <= 0.5 * length(change)) {
            best = float(side) * change;
            least_bend = bend;
        }
    }
    return best;
}

// The nearest texel's surface, continued to the pixel's own ray.
vec4 resampled(vec2 place, float face_depth) {
    ivec2 texel = ivec2(place);
    vec2 offset = fract(place) - 0.5;
    vec4 here = fetch(texel);
    if (here == vec4(0.0)) return here;
    vec4 value = here + offset.x * slope(texel, ivec2(1, 0), here) + offset.y * slope(texel, ivec2(0, 1), here);
#if defined(DEPTH)
    value = 1.0 / (max(value, 0.5 * here) * face_depth); // a floor ends at its horizon
#elif defined(UNIT)
    value.xyz = normalize(value.xyz);
#endif
    return value;
}
#endif

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy) - ivec2(0, FRAGMENT_VIEW * int(views.size.y));
    vec4 ray = texelFetch(rays, min(pixel, textureSize(rays, 0) - 1), 0); // derivatives look past an odd picture
    vec3 projected = face.to_texels * ray.xyz;
    vec2 place = projected.xy / max(projected.z, 1e-6);
#ifdef FILTERED
    // A neighbour that no ray reaches says nothing of the pixel's size.
    mat2 sides = mat2(dFdx(place) * (1.0 - abs(dFdx(ray.w))), dFdy(place) * (1.0 - abs(dFdy(ray.w))));
#endif
    if (projected.z <= 0.0 || any(lessThan(place, face.bounds.xy)) || any(greaterThan(place, face.bounds.zw))) discard;
#if defined(FILTERED)
    out_value = resampled(place, sides);
#elif defined(SLOPED)
    out_value = VALUE(resampled(place, projected.z));
#else
    out_value = texelFetch(source, ivec2(place) + ivec2(0, view_top()), 0).x;
#endif
}
