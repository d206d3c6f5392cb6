// What a pixel's samples add up to. Floats of 32 bits cannot be blended, so each step writes them anew.
TEXTURE(sampler2DArray, sums);

const int LIGHT_SUM = 0;   // and coverage
const int ALBEDO_SUM = 1;  // and the luminance of the first half of the samples, less that of the second
const int NORMAL_SUM = 2;  // and how many are shown as they are, without tone mapping
const int EMITTED_SUM = 3; // and how many fell in a catcher's shadow

vec4 sum_at(ivec2 pixel, int layer) { return texelFetch(sums, ivec3(pixel, layer), 0); }
