// The background as the scene's first light, which covers nothing. See BACKGROUND_IN_SCENE in `output.frag`.
#include "background.glsl"
layout(location = 0) out vec4 out_color;

void main() {
    vec4 background = read_background();
    out_color = vec4(background.rgb * background.a, 0.0);
}
