"""From the standard material's values to its shader variant, so that it pays only for the features that it uses."""

import functools
import math
from collections.abc import Sequence

from ..shaders.uniforms import UniformBlock
from .parameters import DISTANCE_RANGE, FACTORS, MAPS, Map, TextureMap
from .shading import MaterialKey, ShadingPlan
from .traits import MaterialTraits, Needs
from .values import DEFAULTS, Values, numbers

# These travel with each instance, so materials that differ in nothing else share a draw.
PER_INSTANCE = ("base_color", "metallic", "roughness")
_GLSL_TYPES = {1: "float", 3: "vec3", 4: "vec4"}


def plan_shading(values: Values, texture_units: int, added: Sequence[str] = ()) -> ShadingPlan:
    """`added` are the features of a user's shader that extends it."""
    features = [*_features(values), *added]
    traits, premultiplied = _traits(values, features), ""
    # Under a lower cutoff, texels show whose colour premultiplying would lose.
    weighs_by_alpha = traits.blend != "off" or (
        values["alpha_mode"] == "mask" and numbers(values, "alpha_cutoff")[0] > 0.02
    )
    textures: dict[str, tuple[TextureMap | None, bool]] = {}
    units: dict[object, str] = {}
    uniforms: dict[str, tuple[float, ...]] = {}
    lookups: dict[str, str] = {}
    dropped: list[str] = []
    tangent_uvs: int | None = None  # the set that tangents follow
    for slot in MAPS:
        source = values[slot.name]
        if not isinstance(source, TextureMap) or not _is_read(slot, features):
            continue
        # Slots that read different channels of one texture share its unit.
        weighted = weighs_by_alpha and slot.name == "base_color_map"
        unit = units.setdefault((source.texture, source.sampler, slot.srgb, weighted), slot.name)
        if unit not in textures and len(textures) == texture_units:
            dropped.append(slot.name)
            continue
        textures[unit] = source, slot.srgb
        features += [slot.name.upper(), f"READS_UV{source.uv_set}"]
        uv = _coordinates(slot, source, uniforms)
        lookups[slot.name] = f"sample_inside({unit}, {uv})"
        if weighted:
            premultiplied, features = unit, [*features, "PREMULTIPLIED_MAP"]
            if values["distance_field"]:
                lookups["MASK_ALPHA"] = f"outline_alpha({unit}, {uv}, {DISTANCE_RANGE}.0)"
            elif traits.blend == "off" and source.sampler.mip_filter:
                lookups["MASK_ALPHA"] = f"mask_alpha({unit}, {uv})"
        if slot.name in ("normal_map", "anisotropy_map", "clearcoat_normal_map") and tangent_uvs is None:
            tangent_uvs = source.uv_set
    if "ANISOTROPY" in features and tangent_uvs is None:
        tangent_uvs = 0
        features.append("READS_UV0")
    if tangent_uvs is not None:
        features += ["READS_TANGENTS", f"TANGENT_UV_SET {tangent_uvs}u"]
    read = [*features, "MASK"] if values["alpha_mode"] == "mask" else features
    uniforms |= {factor.name: numbers(values, factor.name) for factor in FACTORS if factor.feature in read}

    members = "".join(f"    {_GLSL_TYPES[len(value)]} {name};\n" for name, value in uniforms.items())
    lines = [f"UNIFORMS(Standard) {{\n{members}}} material;"] if members else []
    lines += [f"TEXTURE(sampler2D, {unit});" for unit in textures]
    lines += [f"#define {slot.name[:-4]}_texel {lookups.get(slot.name, 'vec4(1.0)')}" for slot in MAPS]
    lines += [f"#define MASK_ALPHA {lookups['MASK_ALPHA']}"] if "MASK_ALPHA" in lookups else []
    lines.append(f"#define TANGENT_UV {'vec2(0.0)' if tangent_uvs is None else f'v_uv{tangent_uvs}'}\n")
    key = MaterialKey(traits, tuple(sorted(set(features))), "\n".join(lines))
    blocks = {"Standard": _block(members).pack(**uniforms)}
    return ShadingPlan(key, blocks, textures, dropped, premultiplied=premultiplied)


def outline_textures(values: Values, traits: MaterialTraits) -> list[int]:
    """Those that decide where a material casts a shadow. See `mesh.frag`."""
    names = ["base_color_map"] * bool(traits.needs & (Needs.ALPHA_MASK | Needs.SORTING))
    names += ["transmission_map", "metallic_roughness_map"] * bool(traits.needs & Needs.REFRACTION)
    return [source.texture for name in names if isinstance(source := values[name], TextureMap)]


def _traits(values: Values, features: list[str]) -> MaterialTraits:
    needs = Needs.ALPHA_MASK * (values["alpha_mode"] == "mask") | Needs.REFRACTION * ("TRANSMISSION" in features)
    needs |= Needs.INDIRECT_LIGHT * ("SHEEN" in features or "TRANSMISSION" in features)
    needs |= Needs.EXACT_COLOR * ("UNLIT" in features) | Needs.SHADOW_CATCHER * bool(values["shadow_catcher"])
    blends = values["alpha_mode"] == "blend" or (values["distance_field"] and values["alpha_mode"] == "opaque")
    blend, cull = "mix" if blends else "off", "none" if values["double_sided"] else "back"
    return MaterialTraits(blend, cull, shader_needs=needs).with_state(values)


def _features(values: Values) -> list[str]:
    def changed(*names: str) -> bool:
        return any(values[name] != DEFAULTS[name] for name in names)

    if changed("shadow_catcher"):
        return []
    if changed("unlit"):
        return ["UNLIT"]
    volume = changed("transmission") and changed("thickness")
    features = {
        "EMISSION": changed("emissive"),
        "IOR": changed("ior"),
        "SPECULAR": changed("specular", "specular_color", "specular_map", "specular_color_map", "specular_glossiness"),
        "SPECULAR_GLOSSINESS": changed("specular_glossiness"),
        "CLEARCOAT": changed("clearcoat"),
        "SHEEN": changed("sheen_color"),
        "TRANSMISSION": changed("transmission"),
        "VOLUME": volume,
        "DISPERSION": volume and changed("dispersion"),
        "IRIDESCENCE": changed("iridescence"),
        "ANISOTROPY": changed("anisotropy"),
    }
    return [feature for feature, used in features.items() if used]


def _is_read(slot: Map, features: list[str]) -> bool:
    if "UNLIT" in features:
        return slot.name == "base_color_map"
    return slot.feature is None or slot.feature in features


def _coordinates(slot: Map, source: TextureMap, uniforms: dict[str, tuple[float, ...]]) -> str:
    """GLSL for a map's texture coordinates. A transform adds its two rows to `uniforms`."""
    uv = f"v_uv{source.uv_set}"
    if (source.offset, source.rotation, source.scale) == ((0, 0), 0, (1, 1)):
        return uv
    cos, sin, (width, height) = math.cos(source.rotation), math.sin(source.rotation), source.scale
    uniforms[f"{slot.name}_u"] = (width * cos, height * sin, source.offset[0])
    uniforms[f"{slot.name}_v"] = (-width * sin, height * cos, source.offset[1])
    return f"(vec3({uv}, 1.0) * mat2x3(material.{slot.name}_u, material.{slot.name}_v))"


_block = functools.cache(UniformBlock)
