// A program: both stages are ordinary GLSL. It covers the picture, just before the far plane.
#include "dusk.glsl"

#type vertex
in vec3 position;
out vec3 ray;

void main() {
    vec2 slopes = position.xy / vec2(vitrail_projection[0][0], vitrail_projection[1][1]);
    ray = transpose(mat3(vitrail_view)) * vec3(slopes, -1.0);
    gl_Position = vec4(position.xy, 0.999999, 1.0);
}

#type fragment
#pragma linear_output
in vec3 ray;
out vec4 color;

void main() {
    vec3 direction = normalize(ray);
    float disc = 1.0 - smoothstep(0.028, 0.032, distance(direction, normalize(TO_SUN)));
    color = vec4(dusk(direction) + disc * vec3(12.0, 7.0, 3.0), 1.0);
}
