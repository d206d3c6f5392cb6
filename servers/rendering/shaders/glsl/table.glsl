// Where an element lies in an array that is stored as a texture. See `device/tables.py`.
ivec2 table_place(int index) { return ivec2(index & ((1 << TABLE_SHIFT) - 1), index >> TABLE_SHIFT); }
vec4 table_texel(sampler2D table, uint index) { return texelFetch(table, table_place(int(index)), 0); }
