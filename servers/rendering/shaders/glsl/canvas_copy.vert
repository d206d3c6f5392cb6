// One triangle over the viewport.
VARYING(0) out vec2 v_uv;

void main() {
    v_uv = vec2(VERTEX_ID == 1 ? 2.0 : 0.0, VERTEX_ID == 2 ? 2.0 : 0.0);
    EMIT_POSITION(vec4(2.0 * v_uv - 1.0, 0.0, 1.0));
}
