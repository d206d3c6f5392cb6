// One triangle over the whole target, at the depth that stands for a shading's number. The depth test then leaves it
// the pixels that have met that material.
void main() {
    int corner = VERTEX_ID % 3;
    EMIT_POSITION(vec4(corner == 1 ? 3.0 : -1.0, corner == 2 ? 3.0 : -1.0, float(VERTEX_ID / 3 + 1) / 65536.0, 1.0));
}
