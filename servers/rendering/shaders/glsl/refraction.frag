// Copies what lies behind glass into the image that glass looks through. Each view's last row fills its spare ones.
#include "views.glsl"
#include "refraction.glsl"

TEXTURE(sampler2D, source);
layout(location = 0) out vec4 out_color;

void main() {
    float view = floor(gl_FragCoord.y / glass_image.stride);
    float row = min(gl_FragCoord.y - view * glass_image.stride, glass_image.rows - 0.5);
    out_color = texelFetch(source, ivec2(gl_FragCoord.x, view * views.size.y + row), 0);
}
