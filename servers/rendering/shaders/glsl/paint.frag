// Lays an added pass's `paint` over the picture.
#include "scene_depth.glsl"
#include "tonemap.glsl"

// An image's value so many pixels right of and below this one.
vec4 texel(sampler2D image, int right, int down) {
    return texelFetch(image, clamp(ivec2(gl_FragCoord.xy) + ivec2(right, down), ivec2(0), ivec2(views.size) - 1), 0);
}

#include "values"
#include "paint"

layout(location = 0) out vec4 out_color;

void main() {
    vec4 painted = clamp(paint(), 0.0, 1.0);
    out_color = vec4(painted.rgb * painted.a, painted.a);
}
