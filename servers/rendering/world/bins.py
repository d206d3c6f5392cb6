"""Bins: a surface with a shading. The items of one bin can share an instanced draw."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ....core.arrays import Ints
from ....core.columns import Columns
from ..device.commands import Indices
from ..materials.shading import MaterialKey, Shading
from ..materials.traits import Needs
from ..storage.geometry import Origin
from ..storage.meshes import Surface

NOTHING = 0  # the bin of lights, and of bases that show nothing yet
_FEW_UNUSED = 64
_MANY_LAYERS = 64
_GLASS_LAYERS = 3  # of one surface; each further one would cost a copy of the picture
_MANY_TRIANGLES = 256  # culling them costs a software driver one more draw for each instance
_MOVES_VERTICES = Needs.DEFORMATIONS | Needs.BUILTIN_UNIFORMS
_COMMUTING = {"add": 1, "multiply": 2}


class Bin(NamedTuple):
    """All that the items of one draw have in common."""

    surface: Surface
    shading: Shading
    skinned: bool
    indices: Indices | None
    corners: int  # how many indices, or else vertices, are drawn
    origin: Origin  # the surface's

    @property
    def shader_origin(self) -> Origin:
        """A user's shader must see positions as they were given. Otherwise the origin goes into the transform."""
        return self.origin if self.shading.key.code and not self.surface.gaussians else ()


class Bins(Columns):
    """The bins of a server, by number. One outlives its items for a while, and so keeps its pipelines."""

    def __init__(self) -> None:
        super().__init__()
        self.needs = self.column("needs", np.int32, 0)
        self.box = self.column("box", np.float32, np.zeros((2, 3)))  # centre and half size, undeformed
        self.shape_reach = self.column("shape_reach", np.float32, np.zeros(3))
        self.skinned = self.column("skinned", np.bool_, False)
        self.origin = self.column("origin", np.float64, np.zeros(3))  # that its items' transforms take in
        self.layers = self.column(
            "layers", np.int64, 0
        )  # that a see-through one may have in a pixel; 0: it ignores depth
        self.commuting = self.column("commuting", np.int8, 0)  # equal and not 0 for those that blend in any order
        self.has_origins = False
        self.triangles = self.column("triangles", np.int64, 0)
        self.variant = self.column("variant", np.uint32, 0)  # sorts draws by pipeline, alike in every run
        self.users = self.column("users", np.int64, 0)  # surfaces of instances
        self.by_number: dict[int, Bin] = {}
        self.draws: dict[int, dict[int, tuple]] = {}  # what passes have worked out for each
        self._numbers: dict[Bin, int] = {}
        self._vacant: list[int] = []
        self._unused: set[int] = set()

    def intern(self, bin: Bin) -> int:
        if (number := self._numbers.get(bin)) is None:
            number = self._numbers[bin] = self._vacant.pop() if self._vacant else len(self._numbers) + 1
            self.reserve(number + 1)
            surface, key = bin.surface, bin.shading.key
            self.by_number[number], self.draws[number] = bin, {}
            self.needs[number] = key.traits.needs | Needs.DEFORMATIONS * bool(bin.skinned or surface.shapes)
            if surface.widening:  # it reaches beyond its box, by pixels that mean nothing in a shadow map
                self.needs[number] |= Needs.NO_CULLING | Needs.NO_SHADOW
            if not surface.primitive.startswith("triangle"):
                self.needs[number] |= Needs.FACE_OFFSET | Needs.EXACT_COLOR
            if surface.gaussians:
                self.needs[number] = Needs.DRAWING | Needs.SPLATS | Needs.NO_SHADOW | Needs.EXACT_COLOR
            self.origin[number] = 0 if bin.shader_origin else bin.origin or 0
            self.has_origins |= bool(bin.origin)
            self.commuting[number] = 0 if key.traits.depth_write else _COMMUTING.get(key.traits.blend, 0)
            self.shape_reach[number], self.variant[number] = surface.shape_reach, _variant(key)
            self.skinned[number] = bin.skinned
            self.triangles[number] = bin.corners // 3 * (surface.kind.topology == "triangles" and not surface.widening)
            if self.triangles[number] >= _MANY_TRIANGLES and not self.needs[number] & _MOVES_VERTICES:
                self.needs[number] |= Needs.TRIANGLE_CULLING
            self._unused.add(number)
        if not self.users[number]:
            self.update_box(number)
        return number

    def update_box(self, number: int) -> None:
        bin = self.by_number[number]
        low, high = bin.surface.bounds / 2
        self.box[number] = high + low + (bin.shader_origin or 0), high - low + bin.shading.key.margin
        self.layers[number] = _layers(bin) if self.needs[number] & (Needs.SORTING | Needs.REFRACTION) else 1

    def count_users(self, numbers: Ints, sign: int) -> None:
        distinct, counts = np.unique(numbers[numbers != NOTHING], return_counts=True)
        self.users[distinct] += sign * counts
        self._unused.difference_update(distinct.tolist())
        self._unused.update(distinct[self.users[distinct] == 0].tolist())

    def evict_unused(self, *, all: bool) -> None:
        """Unless `all`, only once they are many."""
        if all or len(self._unused) > _FEW_UNUSED + len(self._numbers) // 2:
            for number in self._unused:
                del self._numbers[self.by_number.pop(number)], self.draws[number]
            self._vacant += self._unused
            self._unused.clear()

    def forget_draws(self) -> None:
        for draws in self.draws.values():
            draws.clear()


def _layers(bin: Bin) -> int:
    key, traits = bin.shading.key, bin.shading.key.traits
    if not traits.depth_test or traits.needs & Needs.CLIP_SPACE:
        return 0
    deforms = bin.skinned or key.margin or traits.needs & Needs.NO_CULLING or bin.surface.widening
    shape = "any" if deforms else bin.surface.convexity
    if shape != "any":
        return 2 if shape != "flat" and traits.cull == "none" else 1
    return _GLASS_LAYERS if traits.blend == "off" else _MANY_LAYERS


@lru_cache(maxsize=256)
def _checksum(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode(errors="replace"))


def _variant(key: MaterialKey) -> int:
    return _checksum(key.traits, key.features, key.source + key.extended)
