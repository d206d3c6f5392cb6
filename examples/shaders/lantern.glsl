// A glow that faces the camera. Each instance brings its colour and the phase of its flicker in its user matrix.
#include "vitrail.glsl"

#type vertex
in vec3 position;
out vec2 place;
flat out vec3 light;

void main() {
    place = position.xy;
    light = vitrail_user_matrix[0].rgb * (1.0 + 0.15 * sin(7.0 * vitrail_time + vitrail_user_matrix[0].a));
    gl_Position = vitrail_projection * (vitrail_view * vitrail_model[3] + vec4(0.7 * position.xy, 0.0, 0.0));
}

#type fragment
#pragma linear_output
in vec2 place;
flat in vec3 light;
out vec4 color;

void main() {
    float radius2 = dot(place, place), fade = max(1.0 - radius2, 0.0);
    color = vec4(light * fade * fade * (0.03 / (0.01 + radius2) + 12.0 * exp(-90.0 * radius2)), 1.0);
}
