// For the host, which follows a tile's progress.
#include "tracing/path.glsl"

layout(location = 0) out uint out_left;

void main() { out_left = samples_left(); }
