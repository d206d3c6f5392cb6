// The background, where a clear cannot give it: as the finished picture, behind glass, or as the scene's first light.
#include "background.glsl"
#include "outputs.glsl"

void main() {
    vec4 background = read_background();
#if defined(DISPLAY_READY)
    out_display = vec4(encode_srgb(background.rgb), background.a);
#elif defined(COVERS)
    out_behind_glass = vec4(background.rgb * background.a, background.a);
#elif defined(OUT_BEHIND_GLASS)
    background = environment.background;
    out_behind_glass = vec4(mix(environment.ambient * environment.exposure, background.rgb, background.a), 1.0 - background.a);
#else
    vec4 light = vec4(background.rgb * background.a, 0.0); // see BACKGROUND_IN_SCENE in `composite.frag`
    write_both(light, light);
#endif
#ifdef SURFACE_OUTPUTS
    CLEAR_SURFACE_OUTPUTS
#endif
}
