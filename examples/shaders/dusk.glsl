// What the sky and the sea agree on.
#include "vitrail.glsl"

const vec3 TO_SUN = vec3(-0.40, 0.13, -0.907);

// Linear light from a direction, without the sun's disc.
vec3 dusk(vec3 direction) {
    float height = max(direction.y, 0.0), sunward = max(dot(direction, TO_SUN), 0.0);
    vec3 horizon = mix(vec3(0.42, 0.16, 0.20), vec3(1.30, 0.50, 0.14), pow(sunward, 6.0));
    return mix(vec3(0.015, 0.035, 0.14), horizon, exp(-5.5 * height)) + vec3(1.0, 0.5, 0.15) * pow(sunward, 180.0);
}

// The sea's height at a place, and its slopes along x and z.
vec3 swell(vec2 place, int waves) {
    vec3 sum = vec3(0.0);
    float frequency = 0.45, height = 0.22;
    for (int wave = 0; wave < waves; wave++) {
        vec2 along = vec2(sin(2.4 * float(wave)), cos(2.4 * float(wave)));
        float phase = frequency * dot(along, place) - 0.5 * sqrt(9.81 * frequency) * vitrail_time;
        sum += height * vec3(sin(phase), frequency * cos(phase) * along);
        frequency *= 1.37;
        height *= 0.63;
    }
    return sum;
}
