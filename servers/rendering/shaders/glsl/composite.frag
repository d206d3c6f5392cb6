// From the scene's premultiplied colours to the picture: with glow, over the background, and encoded.
#include "background.glsl"

#ifdef SAMPLES
TEXTURE(sampler2DMS, scene);
vec4 read_scene() {
    vec4 sum = vec4(0.0);
    for (int nth = 0; nth < SAMPLES; nth++) sum += texelFetch(scene, ivec2(gl_FragCoord.xy), nth);
    return sum / float(SAMPLES);
}
#else
TEXTURE(sampler2D, scene);
vec4 read_scene() { return texelFetch(scene, ivec2(gl_FragCoord.xy), 0); }
#endif
layout(location = 0) out vec4 out_color;

#ifdef GLOW
#include "views.glsl"
TEXTURE(sampler2D, scene_light);
TEXTURE(sampler2D, glow);

vec3 tonemap_premultiplied(vec4 light) {
#ifdef BACKGROUND_IN_SCENE
    return tonemap(light.rgb);
#else
    return tonemap(light.rgb / max(light.a, 1e-7)) * light.a;
#endif
}

// Glow is light, so it adds what it changes of the tone-mapped light.
vec4 with_glow(vec4 color) {
    vec4 light = min(texelFetch(scene_light, ivec2(gl_FragCoord.xy), 0), vec4(vec3(HALF_MAX), 1.0));
    vec2 uv = pixel_in_whole(FRAGMENT_VIEW, gl_FragCoord.xy);
    vec3 spread = texture(glow, in_stack(FRAGMENT_VIEW, uv, float(textureSize(glow, 0).y) / views.count)).rgb * environment.glow_intensity;
    // Over the background, it has no surface to lie on, so it covers as much as it is bright.
    vec4 alone = vec4(spread, min(max3(spread), 1.0)), glowing = light + vec4(spread, (1.0 - light.a) * alone.a);
    vec3 before = tonemap_premultiplied(light);
    // At the edge of something very bright, that light fills only a part of the pixel.
    float filled = saturate((max3(color.rgb) + 1e-3) / (max3(before) + 1e-3));
    return vec4(color.rgb + mix(tonemap_premultiplied(alone), tonemap_premultiplied(glowing) - before, filled), glowing.a);
}
#endif

void main() {
    vec4 color = min(read_scene(), vec4(vec3(HALF_MAX), 1.0));
#ifdef GLOW
    color = with_glow(color);
#endif
    vec4 background = read_background();
    float alpha = mix(background.a, 1.0, color.a);
#ifdef BACKGROUND_IN_SCENE
    alpha = max(alpha, min(max3(color.rgb), 1.0));
    color.rgb /= max(alpha, 1e-7);
#else
    color.rgb = mix(background.rgb, color.rgb / max(color.a, 1e-7), color.a / max(alpha, 1e-7));
#endif
    out_color = vec4(debanded(encode_srgb(clamp(color.rgb, 0.0, 1.0))), alpha);
}
