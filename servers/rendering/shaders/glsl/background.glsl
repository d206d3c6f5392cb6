// What a scene is laid over: a colour, or the picture so far. Linear, with straight alpha.
#include "environment.glsl"
#include "tonemap.glsl"

#ifdef BACKDROP
TEXTURE(sampler2D, backdrop);

vec4 background_at(ivec2 pixel) {
    vec4 color = texelFetch(backdrop, pixel, 0);
    return vec4(decode_srgb(color.rgb), color.a);
}
#else
vec4 background_at(ivec2 pixel) { return environment.background; }
#endif

vec4 read_background() { return background_at(ivec2(gl_FragCoord.xy)); }
