// Ambient occlusion from depths and normals. Each pixel of a 4 by 4 block looks in other directions, and BLUR
// then takes the mean over such a block.
#include "environment.glsl"
#include "views.glsl"

TEXTURE(sampler2D, depths);
TEXTURE(sampler2D, normals);
layout(location = 0) out float out_open;

// Where the pixel's surface lies, and whether there is one.
vec4 surface_at(ivec2 pixel) {
    ivec2 inside = clamp(pixel, ivec2(0), ivec2(views.size) - 1);
    float depth = texelFetch(depths, inside, 0).r;
    return vec4(unproject(0, vec2(inside) + 0.5, depth), float(depth != 0.0 && inside == pixel));
}

#ifdef BLUR
TEXTURE(sampler2D, noisy);

float openness(ivec2 pixel, vec3 position, vec3 normal) {
    vec2 sum = vec2(0.0);
    for (int nth = 0; nth < 16; nth++) {
        ivec2 other = clamp(pixel + ivec2(nth & 3, nth >> 2) - 2, ivec2(0), ivec2(views.size) - 1);
        float apart = abs(dot(surface_at(other).xyz - position, normal)) / environment.occlusion_radius;
        sum += vec2(texelFetch(noisy, other, 0).r, 1.0) * saturate(1.0 - 8.0 * apart);
    }
    return pow(max(sum.x / max(sum.y, 1e-4), 1e-4), environment.occlusion_intensity);
}
#else
const int SAMPLES = 12;
const float GOLDEN_ANGLE = 2.39996323;

float openness(ivec2 pixel, vec3 position, vec3 normal) {
    float radius = environment.occlusion_radius;
    vec3 right = normalize(views.eyes[0].rays[0]), down = normalize(views.eyes[0].rays[1]);
    vec2 reach = (project(0, position + radius * (right + down)) - project(0, position)) * views.size;
    float phase = (float((pixel.x & 3) * 5 + (pixel.y & 3) * 12 & 15) + 0.5) / 16.0, hidden = 0.0;
    for (int nth = 0; nth < SAMPLES; nth++) {
        float angle = GOLDEN_ANGLE * float(nth) + 2.0 * PI * phase, along = (float(nth) + phase) / float(SAMPLES);
        vec4 other = surface_at(pixel + ivec2(round(vec2(cos(angle), sin(angle)) * reach * along)));
        vec3 step = (other.xyz - position) / radius;
        // A sample in this very pixel has no direction, and fused arithmetic leaves it a rounding error for one.
        hidden += other.w * saturate(dot(step, normal) / (length(step) + 1e-2) - 0.1) * saturate(2.0 - 2.0 * dot(step, step));
    }
    return saturate(1.0 - 2.0 * hidden / float(SAMPLES));
}
#endif

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 here = surface_at(pixel);
    out_open = here.w > 0.0 ? openness(pixel, here.xyz, texelFetch(normals, pixel, 0).xyz) : 1.0;
}
