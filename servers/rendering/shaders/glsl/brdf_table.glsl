// See `passes/brdf_table.py`.
TEXTURE(sampler2D, brdf_table);

vec3 lobe_albedos(float n_v, float roughness) {
    return textureLod(brdf_table, (vec2(sqrt(n_v), roughness) * 31.0 + 0.5) / 32.0, 0.0).rgb;
}
