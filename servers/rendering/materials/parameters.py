"""The parameters of the standard material, declared once.

This table drives the checks, the glTF loader, the shader's defines and the layout of its uniform block.
"""

import math
from typing import Literal

from ....core.dataclass import dataclass
from ....core.rid import RID
from ..device.resources import Sampler

AlphaMode = Literal["opaque", "mask", "blend"]
ALPHA_MODES: tuple[AlphaMode, ...] = ("opaque", "mask", "blend")


@dataclass(frozen=True, slots=True)
class TextureMap:
    """A texture, with the way a material reads it. The UVs are scaled, then turned, then offset."""

    texture: RID
    uv_set: int = 0
    sampler: Sampler = Sampler()
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0  # radians, as in KHR_texture_transform
    scale: tuple[float, float] = (1.0, 1.0)


@dataclass(frozen=True, slots=True)
class Factor:
    """A parameter of the standard material that is numbers."""

    name: str
    gltf: str  # its path in a glTF material, where "KHR_materials_x" stands under "extensions"
    default: tuple[float, ...]
    feature: str | None = None  # the shader feature that reads it; None: any material may
    limits: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True, slots=True)
class Map:
    """A parameter of the standard material that is a texture."""

    name: str
    gltf: str
    channels: str  # the ones that the shader reads
    feature: str | None = None
    srgb: bool = False


_PBR, _KHR = "pbrMetallicRoughness.", "KHR_materials_"
_ANY, _POSITIVE = (-math.inf, math.inf), (0.0, math.inf)

# Switches, each False unless set. `alpha_mode` is the one other parameter that is neither a factor nor a map.
# With `specular_glossiness`, `base_color` is the diffuse colour and `specular_color` the reflectance.
# With `distance_field`, the base colour map's alpha is a signed distance, and the outline is where that is a half.
# A `shadow_catcher` shows only the shadows that fall on it, as dark as its base colour's alpha says.
SWITCHES = ("double_sided", "unlit", "specular_glossiness", "distance_field", "shadow_catcher")
DISTANCE_RANGE = 8  # texels from alpha 0 to 1, across the outline of a `distance_field`

FACTORS = (
    Factor("base_color", _PBR + "baseColorFactor", (1, 1, 1, 1), limits=_POSITIVE),
    Factor("metallic", _PBR + "metallicFactor", (0,)),  # glTF's default is 1, which its loader sets
    Factor("roughness", _PBR + "roughnessFactor", (1,)),
    Factor("alpha_cutoff", "alphaCutoff", (0.5,), "MASK", _POSITIVE),
    Factor("normal_scale", "normalTexture.scale", (1,), "NORMAL_MAP", _ANY),
    Factor("occlusion_strength", "occlusionTexture.strength", (1,), "OCCLUSION_MAP"),
    Factor("emissive", "emissiveFactor", (0, 0, 0), "EMISSION", _POSITIVE),
    Factor("emissive_strength", _KHR + "emissive_strength.emissiveStrength", (1,), "EMISSION", _POSITIVE),
    Factor("ior", _KHR + "ior.ior", (1.5,), "IOR", _POSITIVE),
    Factor("specular", _KHR + "specular.specularFactor", (1,), "SPECULAR"),
    Factor("specular_color", _KHR + "specular.specularColorFactor", (1, 1, 1), "SPECULAR", _POSITIVE),
    Factor("glossiness", _KHR + "pbrSpecularGlossiness.glossinessFactor", (1,), "SPECULAR_GLOSSINESS"),
    Factor("clearcoat", _KHR + "clearcoat.clearcoatFactor", (0,), "CLEARCOAT"),
    Factor("clearcoat_roughness", _KHR + "clearcoat.clearcoatRoughnessFactor", (0,), "CLEARCOAT"),
    Factor("clearcoat_normal_scale", _KHR + "clearcoat.clearcoatNormalTexture.scale", (1,), "CLEARCOAT", _ANY),
    Factor("sheen_color", _KHR + "sheen.sheenColorFactor", (0, 0, 0), "SHEEN"),
    Factor("sheen_roughness", _KHR + "sheen.sheenRoughnessFactor", (0,), "SHEEN"),
    Factor("transmission", _KHR + "transmission.transmissionFactor", (0,), "TRANSMISSION"),
    Factor("thickness", _KHR + "volume.thicknessFactor", (0,), "VOLUME", _POSITIVE),
    Factor("attenuation_color", _KHR + "volume.attenuationColor", (1, 1, 1), "VOLUME"),
    Factor("attenuation_distance", _KHR + "volume.attenuationDistance", (0,), "VOLUME", _POSITIVE),  # 0: none
    Factor("dispersion", _KHR + "dispersion.dispersion", (0,), "DISPERSION", _POSITIVE),
    Factor("iridescence", _KHR + "iridescence.iridescenceFactor", (0,), "IRIDESCENCE"),
    Factor("iridescence_ior", _KHR + "iridescence.iridescenceIor", (1.3,), "IRIDESCENCE", (1.0, math.inf)),
    Factor("iridescence_thinnest", _KHR + "iridescence.iridescenceThicknessMinimum", (100,), "IRIDESCENCE", _POSITIVE),
    Factor("iridescence_thickest", _KHR + "iridescence.iridescenceThicknessMaximum", (400,), "IRIDESCENCE", _POSITIVE),
    Factor("anisotropy", _KHR + "anisotropy.anisotropyStrength", (0,), "ANISOTROPY"),
    Factor("anisotropy_rotation", _KHR + "anisotropy.anisotropyRotation", (0,), "ANISOTROPY", _ANY),
)

# The most visible come first: where texture units run out, the last ones are dropped.
MAPS = (
    Map("base_color_map", _PBR + "baseColorTexture", "rgba", srgb=True),
    Map("emissive_map", "emissiveTexture", "rgb", "EMISSION", srgb=True),
    Map("metallic_roughness_map", _PBR + "metallicRoughnessTexture", "bg"),
    Map(
        "specular_glossiness_map",
        _KHR + "pbrSpecularGlossiness.specularGlossinessTexture",
        "rgba",
        "SPECULAR_GLOSSINESS",
        srgb=True,
    ),
    Map("normal_map", "normalTexture", "rgb"),
    Map("transmission_map", _KHR + "transmission.transmissionTexture", "r", "TRANSMISSION"),
    Map("occlusion_map", "occlusionTexture", "r"),
    Map("clearcoat_map", _KHR + "clearcoat.clearcoatTexture", "r", "CLEARCOAT"),
    Map("sheen_color_map", _KHR + "sheen.sheenColorTexture", "rgb", "SHEEN", srgb=True),
    Map("iridescence_map", _KHR + "iridescence.iridescenceTexture", "r", "IRIDESCENCE"),
    Map("iridescence_thickness_map", _KHR + "iridescence.iridescenceThicknessTexture", "g", "IRIDESCENCE"),
    Map("anisotropy_map", _KHR + "anisotropy.anisotropyTexture", "rgb", "ANISOTROPY"),
    Map("specular_map", _KHR + "specular.specularTexture", "a", "SPECULAR"),
    Map("specular_color_map", _KHR + "specular.specularColorTexture", "rgb", "SPECULAR", srgb=True),
    Map("thickness_map", _KHR + "volume.thicknessTexture", "g", "VOLUME"),
    Map("clearcoat_normal_map", _KHR + "clearcoat.clearcoatNormalTexture", "rgb", "CLEARCOAT"),
    Map("clearcoat_roughness_map", _KHR + "clearcoat.clearcoatRoughnessTexture", "g", "CLEARCOAT"),
    Map("sheen_roughness_map", _KHR + "sheen.sheenRoughnessTexture", "a", "SHEEN"),
)
