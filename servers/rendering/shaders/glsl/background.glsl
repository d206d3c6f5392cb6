// What a scene is laid over: a colour, or the picture so far. Linear, with straight alpha.
#include "environment.glsl"
#include "tonemap.glsl"

#ifdef BACKDROP
TEXTURE(sampler2D, backdrop);

vec4 read_background() {
    vec4 pixel = texelFetch(backdrop, ivec2(gl_FragCoord.xy), 0);
    return vec4(decode_srgb(pixel.rgb), pixel.a);
}
#else
vec4 read_background() { return environment.background; }
#endif
