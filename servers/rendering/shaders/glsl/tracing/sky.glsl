// The sky as a light. See `passes/tracing/sky.py`.
#include "environment.glsl"

#ifdef SKY
TEXTURE(sampler2D, sky_light); // radiance, and the density of samples over the panorama

// The radiance from a direction, and the density with which `sample_sky` gives that.
vec4 sky_at(vec3 direction) {
    vec3 d = environment.to_sky * direction;
    ivec2 size = textureSize(sky_light, 0);
    float sine = length(d.xz);
    vec2 place = vec2(0.5 + atan(d.z, d.x + 1e-12) / (2.0 * PI), atan(sine, d.y) / PI) * vec2(size) - 0.5;
    vec2 beyond = fract(place);
    ivec2 first = ivec2(floor(place)), columns = (first.x + size.x + ivec2(0, 1)) % size.x;
    ivec2 rows = clamp(first.y + ivec2(0, 1), 0, size.y - 1);
#define SKY_ROW(row) mix(texelFetch(sky_light, ivec2(columns.x, row), 0), texelFetch(sky_light, ivec2(columns.y, row), 0), beyond.x)
    vec4 texel = mix(SKY_ROW(rows.x), SKY_ROW(rows.y), beyond.y);
    return vec4(texel.rgb * environment.sky_energy, texel.a / (2.0 * PI * PI * max(sine, 1e-6)));
}
#else
vec4 sky_at(vec3 direction) { return vec4(0.0); }
#endif

#ifdef SAMPLES_SKY
TEXTURE(sampler2D, sky_shares); // running sums along each row, and in the last row those of the rows

// The place of `u` among running sums, and then a place about that texel's middle, spread as a tent. Bilinear
// filtering is a sum of such tents, so the density follows the radiance exactly, even around a sun of one texel.
float place_in_sky(int row, int count, float u, out int index) {
    index = 0;
    for (int span = count; span > 1; span -= span >> 1) {
        if (texelFetch(sky_shares, ivec2(index + (span >> 1) - 1, row), 0).x <= u) index += span >> 1;
    }
    float start = index > 0 ? texelFetch(sky_shares, ivec2(index - 1, row), 0).x : 0.0;
    float within = 2.0 * saturate((u - start) / max(texelFetch(sky_shares, ivec2(index, row), 0).x - start, 1e-30));
    return (float(index) + 0.5 + (within < 1.0 ? sqrt(within) - 1.0 : 1.0 - sqrt(2.0 - within))) / float(count);
}

vec3 sample_sky(vec2 u) {
    ivec2 size = textureSize(sky_light, 0), texel;
    float polar = PI * place_in_sky(size.y, size.y, u.y, texel.y);
    float azimuth = 2.0 * PI * (place_in_sky(texel.y, size.x, u.x, texel.x) - 0.5);
    return vec3(abs(sin(polar)) * vec2(cos(azimuth), sin(azimuth)), cos(polar)).xzy * environment.to_sky;
}
#endif
