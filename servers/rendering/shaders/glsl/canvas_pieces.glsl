// The table of a sheet's pieces, which `canvas/pieces.py` describes. Each has four vertices.
#include "table.glsl"

TEXTURE(sampler2D, pieces);

vec4 piece_texel(int part) { return texelFetch(pieces, table_place(7 * (VERTEX_ID >> 2) + part), 0); }

// A triangle's last corner counts twice, so that the second half of its quad has no area.
vec4 triangle_corner() { return piece_texel(2 + min(VERTEX_ID & 3, 2)); }
vec4 triangle_color() { return piece_texel((VERTEX_ID & 3) == 0 ? 1 : 4 + min(VERTEX_ID & 3, 2)); }
