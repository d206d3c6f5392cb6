// For the host, which follows a tile's progress.
#include "tracing/path.glsl"

layout(location = 0) out uint out_left;

void main() { out_left = path_layer(0).w & 0xFFFFu; }
