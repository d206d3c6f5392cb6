// The device's copy of the draw items, and the order in which a scenario's are drawn. See `passes/device_tables.py`.

struct Placement {
    vec4 rows[3]; // of the transform
    vec3 remainder; // what float32 lost of the translation
    float winding; // negative if it is mirrored
};

struct Details {
    vec3 center; // of its box, in its own space
    int casts_on;
    vec3 half_size;
    int unbounded;
    uvec4 numbers, color, factors; // as `vertex.glsl` reads them
};

readonly STORAGE(Placements) { Placement placements[]; };
readonly STORAGE(AllDetails) { Details details[]; };
readonly STORAGE(Order) { uint order[]; }; // rows of those
readonly STORAGE(Insertions) { uvec2 insertions[]; }; // to be merged into that: a place in the result, and a row

uint row_at(uint place) {
    uint earlier = 0u;
    for (uint end = uint(culling.insertions); earlier < end;) {
        uint middle = (earlier + end) / 2u;
        uvec2 insertion = insertions[middle];
        if (insertion.x == place) return insertion.y;
        if (insertion.x < place) earlier = middle + 1u;
        else end = middle;
    }
    return order[place - earlier];
}
