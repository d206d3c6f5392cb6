// What the expression of an added pass may use, beside the surface. See `passes/custom.py`.
#if defined(LOCAL_LIGHTS) && !defined(FEW_LAMPS)
#include "fragment_cell.glsl"
#endif

layout(location = 0) out vec4 out_inspected;

vec2 uv(int set) { return set == 0 ? v_uv0 : v_inspection.xy; }

// Random at each vertex, and linear across the picture within a triangle: so it bends at the edges, and only there.
vec2 triangle_noise() { return v_inspection.zw * gl_FragCoord.w; }

int lights_in_cell() {
    int count = 0;
#if defined(FEW_LAMPS)
    count = FEW_LAMPS;
#elif defined(LOCAL_LIGHTS)
    int start = fragment_cell(), header = int(cell_word(start));
    for (int word = header & 0xFFFF; word < header >> 16; word++) {
        for (uint bits = cell_word(start + 1 + word); bits != 0u; bits &= bits - 1u) count++;
    }
#endif
    return count;
}
