// A material's say in a vertex, before it is skinned and placed. The standard material has none.
void adjust(inout Vertex vertex) {}
