// Ambient occlusion from depths and normals. Each pixel of a 4 by 4 block looks in other directions, and BLUR
// then takes the mean over such a block.
#include "environment.glsl"
#include "views.glsl"

TEXTURE(sampler2D, depths);
TEXTURE(sampler2D, normals);
layout(location = 0) out float out_open;

int view;
ivec2 size, corner; // of its picture

// Where the pixel's surface lies, and whether there is one.
vec4 surface_at(ivec2 pixel) {
    ivec2 inside = clamp(pixel, ivec2(0), size - 1);
    float depth = texelFetch(depths, corner + inside, 0).r;
    return vec4(unproject(view, vec2(inside) + 0.5, depth), float(depth != 0.0 && inside == pixel));
}

#ifdef BLUR
TEXTURE(sampler2D, noisy);

float openness(ivec2 pixel, vec3 position, vec3 normal) {
    vec2 sum = vec2(0.0);
    for (int nth = 0; nth < 16; nth++) {
        ivec2 other = clamp(pixel + ivec2(nth & 3, nth >> 2) - 2, ivec2(0), size - 1);
        float apart = abs(dot(surface_at(other).xyz - position, normal)) / environment.occlusion_radius;
        sum += vec2(texelFetch(noisy, corner + other, 0).r, 1.0) * saturate(1.0 - 8.0 * apart);
    }
    return pow(max(sum.x / max(sum.y, 1e-4), 1e-4), environment.occlusion_intensity);
}
#else
const int SLICES = 3, STEPS = 6;
const float FURTHEST = 0.25; // of the picture's height, or a close-up would look mostly beyond its edges

// The cosine-weighted sky between the view ray and a horizon, in a slice where the normal lies at `tilt`.
float sky_up_to(float horizon, float tilt) { return cos(tilt) + 2.0 * horizon * sin(tilt) - cos(2.0 * horizon - tilt); }

// Jimenez and others (2016): find the horizons in slices through the view ray, and integrate between them.
float openness(ivec2 pixel, vec3 position, vec3 normal) {
    float radius = environment.occlusion_radius;
    vec3 right = normalize(CAMERA(view).rays[0]), down = normalize(CAMERA(view).rays[1]);
    vec3 to_eye = normalize(unproject(view, vec2(pixel) + 0.5, 0.0) - unproject(view, vec2(pixel) + 0.5, 1.0));
    vec2 reach = (project(view, position + radius * (right + down)) - project(view, position)) * views.size;
    reach *= min(FURTHEST * float(size.y) / max(reach.y, 1e-6), 1.0);
    int phase = 4 * (pixel.y & 3) + (pixel.x & 3);
    vec2 jitter = (vec2(phase * 7 & 15, phase * 11 & 15) + 0.5) / 16.0;

    float hidden = 0.0;
    for (int slice = 0; slice < SLICES; slice++) {
        float turn = PI * (float(slice) + jitter.x) / float(SLICES);
        vec2 heading = vec2(cos(turn), sin(turn));
        vec3 along = right * heading.x + down * heading.y;
        vec2 in_slice = normal * mat2x3(to_eye, normalize(along - to_eye * dot(along, to_eye)));
        float tilt = atan(in_slice.y, max(in_slice.x, 1e-4));
        for (float side = -1.0; side < 2.0; side += 2.0) {
            float level = tilt + side * PI / 2.0, highest = cos(level);
            for (int nth = 0; nth < STEPS; nth++) {
                vec2 offset = side * heading * (reach * square((float(nth) + jitter.y) / float(STEPS)) + 1.0);
                vec4 other = surface_at(pixel + ivec2(round(offset)));
                vec3 towards = unit(other.xyz - position);
                float above = saturate(10.0 * dot(towards, normal) - 0.5); // rounding to pixels leaves the slice
                float near = saturate(2.0 - 2.0 * distance(other.xyz, position) / radius);
                highest = max(highest, mix(cos(level), dot(towards, to_eye), other.w * above * near));
            }
            hidden += length(in_slice) * (sky_up_to(level, tilt) - sky_up_to(side * acos(min(highest, 1.0)), tilt));
        }
    }
    return 1.0 - hidden / float(4 * SLICES);
}
#endif

void main() {
    view = FRAGMENT_VIEW;
    size = ivec2(round(views.size / views.tile.zw));
    corner = ivec2(0, view * int(views.size.y));
    ivec2 pixel = ivec2(gl_FragCoord.xy) - corner;
    vec4 here = surface_at(pixel);
    out_open = here.w > 0.0 ? openness(pixel, here.xyz, texelFetch(normals, corner + pixel, 0).xyz) : 1.0;
}
