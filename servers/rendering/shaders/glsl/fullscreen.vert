// One triangle over the whole target, at the far plane.
void main() {
    EMIT_POSITION(vec4(VERTEX_ID == 1 ? 3.0 : -1.0, VERTEX_ID == 2 ? 3.0 : -1.0, 0.0, 1.0));
}
