// Writes the number of each hit's shading as a depth, so that the depth test hands each pixel to its material's shader.
// It also spares finished pixels all further work: they get 0, after one idle step that leaves their sums in both textures.
#include "rays/scene.glsl"
#include "tracing/path.glsl"

TEXTURE(usampler2DArray, hits);
TEXTURE(usampler2D, shading_numbers); // of each bin

void main() {
    uint item = texelFetch(hits, ivec3(gl_FragCoord.xy, 0), 0).x, number = 0u;
    if (item != MISSED) number = texelFetch(shading_numbers, table_place(int(words_at(item + FACTORS).w)), 0).x;
    gl_FragDepth = samples_left() > 0u ? float(number + 1u) / 65536.0 : float(path_layer(0).w != 0u);
}
