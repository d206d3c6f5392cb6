// A rim, two pixels wide, around the pixels that `chosen` covers.
vec4 paint() {
    float near = texel(chosen, 1, 1).w + texel(chosen, -1, 1).w + texel(chosen, 1, -1).w + texel(chosen, -1, -1).w;
    float far = texel(chosen, 2, 0).w + texel(chosen, -2, 0).w + texel(chosen, 0, 2).w + texel(chosen, 0, -2).w;
    return vec4(color.rgb, color.a * saturate(0.6 * near + 0.4 * far) * (1.0 - texel(chosen, 0, 0).w));
}
