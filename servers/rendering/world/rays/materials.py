"""What a ray must know of a material before it is shaded: whether it lets the ray by, and what it emits.

One shader walks the hierarchy for all materials, so it cannot bind their textures. The maps that it needs are copied
into the table, as bytes.
"""

import math
from typing import NamedTuple

import numpy as np

from .....core.arrays import F32, F64, U32, Array
from .....core.color import linear_to_srgb, srgb_to_linear
from ...materials.parameters import TextureMap
from ...materials.traits import Needs
from ...materials.values import Values, numbers
from ...storage.texel_table import TexelTable
from ...storage.textures import Textures
from ..bins import Bin
from .vertices import ATTRIBUTES

MATERIAL_TEXELS = 15

# An item's flags, as `rays/scene.glsl` has them.
CULLS_BACK, CULLS_FRONT, MASKED, BLENDED, GLASS, SOLID_GLASS, CATCHER, RASTERIZED, UNLABELED = (
    1 << n for n in range(9)
)

_NO_GEOMETRY = Needs.BILLBOARD | Needs.CLIP_SPACE | Needs.NO_CULLING | Needs.SPLATS
_ALPHA_SIDE, _COLOR_SIDE = 2048, 256  # the most texels across a map that cuts outlines, or only colours light
_WRAPS = ("repeat", "mirror", "clamp")
_LINEAR = srgb_to_linear(np.linspace(0, 1, 256))  # of each byte

MapKey = tuple[int, int, bool]  # the identity of the pixels, the limit on a side, and whether they are sRGB


def is_hit_by_rays(bin: Bin, needs: int) -> bool:
    """Whether it is triangles that lie where its vertices say, whatever the camera."""
    return bin.surface.triangle_count > 0 and not needs & _NO_GEOMETRY


def is_traced(bin: Bin, needs: int) -> bool:
    """Whether the path tracer draws it. The rest is rasterised."""
    key = bin.shading.key
    return is_hit_by_rays(bin, needs) and not key.code and key.traits.depth_test and not needs & Needs.BACKGROUND


def flags_of(bin: Bin, needs: int) -> int:
    key, traits = bin.shading.key, bin.shading.key.traits
    flags = CULLS_BACK * (traits.cull == "back") | CULLS_FRONT * (traits.cull == "front")
    flags |= RASTERIZED * (not is_traced(bin, needs)) | UNLABELED * bool(needs & Needs.BACKGROUND)
    flags |= MASKED * bool(needs & Needs.ALPHA_MASK) | BLENDED * (traits.blend == "mix")
    flags |= GLASS * bool(needs & Needs.REFRACTION) | SOLID_GLASS * ("VOLUME" in key.features)
    return flags | CATCHER * bool(needs & Needs.SHADOW_CATCHER)


class StoredMap(NamedTuple):
    """An image in the table, four pixels to a texel."""

    pixels: Array  # that it was made from
    start: int
    length: int
    size: tuple[int, int]
    scale: float  # of its colours, for an image that is brighter than white
    mean: F64


class RayMaterials:
    """Makes the records of materials, and keeps their maps."""

    def __init__(self, table: TexelTable, textures: Textures) -> None:
        self._table, self._textures = table, textures
        self._maps: dict[MapKey, StoredMap] = {}
        self.used: set[MapKey] = set()  # of those, since its user last cleared this

    def record(self, bin: Bin, flags: int, values: Values) -> tuple[U32, F64]:
        """Its texels, and its mean emission."""
        texels, mean = np.zeros((MATERIAL_TEXELS, 4), np.uint32), np.zeros(3)
        floats = texels.view(np.float32)
        if flags & (MASKED | BLENDED | GLASS):
            floats[0, 0] = numbers(values, "alpha_cutoff")[0] if flags & MASKED else 0.5
            self._add_map(
                values["base_color_map"], _ALPHA_SIDE if flags & (MASKED | BLENDED) else _COLOR_SIDE, texels[2:5]
            )
        if flags & GLASS:
            (ior,), (specular,) = numbers(values, "ior"), numbers(values, "specular")
            reflectance = min(((ior - 1) / (ior + 1)) ** 2 * max(numbers(values, "specular_color")), 1)
            floats[0, 1:] = *numbers(values, "transmission"), reflectance * specular, specular
            self._add_map(values["transmission_map"], _ALPHA_SIDE, texels[9:12], srgb=False)
            self._add_map(values["metallic_roughness_map"], _ALPHA_SIDE, texels[12:15], srgb=False)
        if flags & SOLID_GLASS and (distance := numbers(values, "attenuation_distance")[0]):
            floats[8, :3] = -np.log(np.maximum(numbers(values, "attenuation_color"), 1e-20)) / max(distance, 1e-20)
        if "EMISSION" in bin.shading.key.features and not flags & RASTERIZED:
            mean = np.multiply(numbers(values, "emissive"), numbers(values, "emissive_strength"))
            stored = self._add_map(values["emissive_map"], _COLOR_SIDE, texels[5:8])
            floats[1, :3] = mean * (stored.scale if stored else 1)
            # Light from a viewport's picture is not sampled. Paths that meet it find it all the same.
            mean = mean * (stored.mean if stored else values["emissive_map"] is None)
        return texels, mean

    def keep_only(self, keys: set[MapKey]) -> None:
        for key in self._maps.keys() - keys:
            stored = self._maps.pop(key)
            self._table.give_back(np.array([stored.start]), np.array([stored.length]))

    def _add_map(self, source: object, limit: int, texels: U32, *, srgb: bool = True) -> StoredMap | None:
        if not isinstance(source, TextureMap) or not (image := self._textures.get(source.texture)) or image.viewport:
            return None
        self.used.add(key := (id(image.pixels), limit, srgb))
        stored = self._maps[key] = self._maps.get(key) or self._store(image.pixels, limit, srgb)
        cos, sin, (width, height) = math.cos(source.rotation), math.sin(source.rotation), source.scale
        rows = (width * cos, height * sin, source.offset[0]), (-width * sin, height * cos, source.offset[1])
        texels.view(np.float32)[:2, :3] = rows
        texels[:2, 3] = stored.start, ATTRIBUTES.index(f"UV{source.uv_set}")
        sampler = source.sampler
        wraps = _WRAPS.index(sampler.wrap_u) | _WRAPS.index(sampler.wrap_v) << 2
        texels[2] = *stored.size, wraps, sampler.mag_filter == "nearest"
        return stored

    def _store(self, pixels: Array, limit: int, srgb: bool) -> StoredMap:
        scale, small = 1.0, pixels
        if pixels.dtype != np.uint8 or max(pixels.shape[:2]) > limit:
            linear = _shrunk(pixels, limit, srgb)
            if srgb:
                scale = max(linear[..., :3].max().item(), 1.0)
                linear[..., :3] = linear_to_srgb(linear[..., :3] / scale)
            small = (255 * linear.clip(0, 1) + 0.5).astype(np.uint8)
        height, width = small.shape[:2]
        start = self._table.take(length := -(-width * height // 4))
        self._table.edit(start, length).view(np.uint8).ravel()[: small.size] = small.ravel()
        sums = [np.bincount(small[..., channel].ravel(), minlength=256) @ _LINEAR for channel in range(3)]
        return StoredMap(pixels, start, length, (width, height), scale, np.array(sums) * (scale / (width * height)))


def _shrunk(pixels: np.ndarray, limit: int, srgb: bool) -> F32:
    """Linear means of blocks of pixels."""
    edges = [np.linspace(0, side, min(side, limit) + 1).astype(np.int64) for side in pixels.shape[:2]]
    areas, channels = np.outer(*map(np.diff, edges)), []
    for channel in range(4):
        values = pixels[..., channel]
        if values.dtype.kind == "u":
            levels = np.linspace(0, 1, 256**values.itemsize, dtype=np.float32)
            values = (srgb_to_linear(levels) if srgb and channel < 3 else levels)[values]
        channels.append(np.add.reduceat(np.add.reduceat(values.clip(0), edges[0][:-1]), edges[1][:-1], axis=1) / areas)
    return np.stack(channels, axis=-1, dtype=np.float32)
