// An item as it was in a snapshot, from `item_table`. See `passes/motion.py`.
struct Earlier {
    mat3x4 model; // about the snapshot's camera
    vec3 displacement; // to where this vertex was in its mesh
    uint first_bone, first_weight;
    bool is_known;
};

Earlier earlier(uint item, int vertex) {
    uint first = 4u * item;
    vec4 places = table_texel(item_table, first + 3u);
    return Earlier(
        mat3x4(table_texel(item_table, first), table_texel(item_table, first + 1u), table_texel(item_table, first + 2u)),
        places.z < 0.0 ? vec3(0.0) : table_texel(item_table, uint(int(places.z) + vertex)).xyz,
        uint(int(places.x)),
        uint(int(places.y)),
        places.w > 0.0
    );
}

// From a point about its camera, to the same point about the snapshot's; and 1 if the snapshot has it.
vec4 motion(Earlier then, vec3 position, mat3x4 model) {
    vec3 moved = vec4(position, 1.0) * (then.model - model) + vec4(then.displacement, 0.0) * then.model;
    return then.is_known ? vec4(moved, 1.0) : vec4(0.0);
}
