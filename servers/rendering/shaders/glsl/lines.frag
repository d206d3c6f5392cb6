#include "scene_depth.glsl"

VARYING(0) flat in vec4 v_color;
VARYING(1) flat in vec2 v_style;
VARYING(2) in vec3 v_place;
layout(location = 0) out vec4 out_color;

void main() {
    float depth = v_place.y / v_place.z;
    float pixel = distance(unproject(0, gl_FragCoord.xy + 1.0, depth), point_at(depth));
    bool hidden = depth - 2.0 * pixel > scene_depth(); // so that a line on a surface is not
    float alpha = v_color.a * saturate(0.5 * v_style.x + 0.5 - abs(v_place.x)) * (hidden ? v_style.y : 1.0);
    out_color = vec4(v_color.rgb * alpha, alpha);
}
