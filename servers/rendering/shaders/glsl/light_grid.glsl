// The cells that say which lights reach a part of the picture. See `passes/light_grid.py`.
#include "light_table.glsl"

UNIFORMS(Cells) {
    ivec3 counts; // columns, rows and slices of one view
    int words;    // of 32 lights each
    float size;   // in pixels
    float nearest;
    float per_depth; // slices are even in the root of (depth - nearest) * per_depth
} cells;

// A cell is a header, with its first word that is not empty and the one after its last, then a bit for each light.
int cell_start(int view, ivec3 cell) {
    ivec3 counts = cells.counts;
    return (((view * counts.z + cell.z) * counts.y + cell.y) * counts.x + cell.x) * (1 + cells.words);
}

// OpenGL ES 3.0 has no findLSB, but a float's exponent tells as much.
int lowest_bit(uint bits) { return (floatBitsToInt(float(bits & (~bits + 1u))) >> 23) - 127; }
