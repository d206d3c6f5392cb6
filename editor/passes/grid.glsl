// The level plane through the origin, ruled at three powers of ten.
// Uniforms: color, turn (from +Y up to the world), spacing, fine, offset, height and reach.

float ruling(vec2 place, vec2 per_pixel, float step) {
    vec2 pixels = abs(fract(place / step - 0.5) - 0.5) * step / per_pixel;
    // Lines fade before they come so close together that they would shimmer.
    vec2 cover = clamp(1.0 - pixels, 0.0, 1.0) * smoothstep(3.0, 12.0, step / per_pixel);
    return max(cover.x, cover.y);
}

vec4 paint() {
    vec3 origin = point_at(0.0) * turn, ray = point_at(1.0) * turn - origin;
    float depth = -(height + origin.y) / (abs(ray.y) < 1e-9 ? 1e-9 : ray.y);
    vec2 from_eye = (origin + depth * ray).xz, place = from_eye + offset, per_pixel = fwidth(from_eye) + 1e-30;
    float cover = max(0.45 * fine * ruling(place, per_pixel, spacing), mix(0.45, 1.0, fine) * ruling(place, per_pixel, 10.0 * spacing));
    cover = max(cover, ruling(place, per_pixel, 100.0 * spacing));
    cover *= square(1.0 - smoothstep(0.0, reach, length(from_eye)));
#ifndef ORTHOGRAPHIC
    cover *= float(depth > 0.0);
#endif
    // A floor that lies on the plane hides it, instead of fighting with it.
    bool hidden = depth + 1e-3 * abs(depth) > scene_depth();
    return vec4(color.rgb, hidden ? 0.0 : color.a * cover);
}
