// In place of `standard_vertex.glsl`, for a user's surface shader.
#include "own_inputs.glsl"
#include "own"

void adjust(inout Vertex vertex) {
    own_input = vertex;
    own_vertex(vertex);
}
