// What `splat.vert` hands to `splat.frag`. Each defines BETWEEN as its own side: `out` or `in`.
VARYING(0) BETWEEN vec2 v_offset;     // from the centre, in standard deviations
VARYING(1) flat BETWEEN vec4 v_color; // sRGB, and the opacity
VARYING(2) flat BETWEEN vec2 v_depth; // of the centre, and its logarithm as 16 bits hold it best
#ifdef SURFACE_OUTPUTS
VARYING(3) flat BETWEEN vec3 v_normal;
VARYING(4) flat BETWEEN uint v_id;
#endif
#ifdef LABEL
VARYING(5) flat BETWEEN LABEL v_label; // of the centre
#endif
