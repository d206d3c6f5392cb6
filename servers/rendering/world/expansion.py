"""Expanding instances into parts, each of which is one surface of one instance.

Python runs here for each distinct base and material among the instances, and never for an instance.
"""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ....core.arrays import Bools, Ints
from ....core.errors import UsageError
from ....core.indexing import distinct, expand, starts_of
from ....core.rid import RID, RIDArray, kinds_of, rows_of
from ..materials.shading import Shading
from ..materials.traits import Needs
from ..shaders.attributes import custom_attribute
from ..storage.instances import Instances
from ..storage.meshes import Surface, has_alpha
from ..storage.storage import Storage
from .bins import NOTHING, Bin, Bins
from .drawables import BaseGeometry, Drawable

log = logging.getLogger("vitrail")


class Parts(NamedTuple):
    """Arrays with a row for each part, in the order of their instances.

    A light, or a base that shows nothing, has one part in no bin, by which a change to that base finds its instance.
    """

    instance: Ints
    bin: Ints
    copies: Ints  # how many items it becomes
    has_copies: Bools  # which have transforms of their own
    mesh: RIDArray
    material: RIDArray


class Expander:
    """Knows every kind of base, and puts their surfaces into bins."""

    def __init__(self, storage: Storage, drawables: Sequence[Drawable]) -> None:
        self.storage, self.bins = storage, Bins()
        self.drawables = {int(drawable.table.kind): drawable for drawable in drawables}

    def describe(self, base: int) -> BaseGeometry:
        drawable = self.drawables[kinds_of(np.array(base)).item()]
        return drawable.describe(RID(base).row)

    def expand(self, instances: Instances, rows: Ints, adapt: Callable[[Bin], Bin] | None = None) -> Parts:
        """`adapt` changes how each bin is drawn. If this raises, nothing has changed."""
        storage, bases = self.storage, instances.base[rows]
        drawn = np.logical_or.reduce([drawable.table.alive(bases) for drawable in self.drawables.values()])
        kept = drawn | storage.lights.alive(bases)
        rows, (known, base_of) = rows[kept], distinct(np.where(drawn, bases, 0)[kept])

        described = [self.describe(base) if base else BaseGeometry(()) for base in known]
        copies = np.array([1 if each.transforms is None else len(each.transforms) for each in described], np.int64)
        by_base = [each.surfaces if count else () for each, count in zip(described, copies.tolist(), strict=True)]
        counts = np.array([len(listed) for listed in by_base], np.int64)
        owner, nth = expand(np.maximum(counts, 1)[base_of])
        instance, base = rows[owner], base_of[owner]

        shown, bin, material = counts[base] > 0, np.full(len(base), NOTHING), np.zeros(len(base), np.int64)
        if surfaces := [surface for listed in by_base for surface in listed]:
            surface, owners = (starts_of(counts)[base] + nth)[shown], instance[shown]
            material[shown] = self._materials(surfaces, surface, instances.material[owners])
            skinned = self._skinned(surfaces, surface, instances.skeleton[owners])
            faded = instances.color[owners, 3] < 1 if instances.has_colors else np.zeros_like(skinned)
            faded |= np.array([has_alpha(each.colors) for each in described])[base[shown]]
            bin[shown] = self._bins(surfaces, surface, material[shown], skinned, faded, adapt)
        has_copies = np.array([each.transforms is not None for each in described], np.bool_)[base] & shown
        meshes = np.array([each.mesh for each in described], np.int64)[base]
        return Parts(instance, bin, np.where(shown, copies[base], 1), has_copies, meshes, material)

    def _materials(self, surfaces: list[Surface], surface: Ints, overrides: RIDArray) -> RIDArray:
        table = self.storage.materials
        listed = np.array([each.material for each in surfaces], np.int64)[surface]
        material = np.where(table.alive(overrides), overrides, listed)
        if (missing := ~table.alive(material)).any():
            material[missing] = table.missing
            for lacking in [surfaces[index] for index in distinct(surface[missing])[0]]:
                if not lacking.warned:
                    lacking.warned = True
                    log.warning("The %s has no material, and shows magenta. Give it one.", lacking.label)
        return material

    def _skinned(self, surfaces: list[Surface], surface: Ints, skeletons: RIDArray) -> Bools:
        table = self.storage.skeletons
        has = np.where(table.alive(skeletons), table.bones[rows_of(skeletons)], 0)
        needs = np.array([each.bones for each in surfaces], np.int64)[surface]
        skinned = (needs > 0) & (has > 0)
        for part in np.flatnonzero(skinned & (has < needs))[:1]:
            raise UsageError(
                f"The {surfaces[surface[part]].label} needs {needs[part]} bones, and its skeleton has {has[part]}. "
                "Give the skeleton more, or detach it."
            )
        return skinned

    def _bins(
        self,
        surfaces: list[Surface],
        surface: Ints,
        materials: RIDArray,
        skinned: Bools,
        faded: Bools,
        adapt: Callable[[Bin], Bin] | None,
    ) -> Ints:
        rows, material_of = distinct(2 * rows_of(materials) + faded)
        shading_of = self.storage.materials.shading
        by_material = [see_through(shading_of(row // 2)) if row % 2 else shading_of(row // 2) for row in rows]
        numbers = {shading: number for number, shading in enumerate(dict.fromkeys(by_material))}
        shadings, shading = list(numbers), np.array([numbers[each] for each in by_material], np.int64)[material_of]
        keys, key_of = distinct((shading * len(surfaces) + surface) * 2 + skinned)
        bins = []
        for key in keys:
            listed = surfaces[key // 2 % len(surfaces)]
            bin = Bin(
                listed, shadings[key // 2 // len(surfaces)], bool(key % 2), listed.indices, listed.count, listed.origin
            )
            self._check_attributes(bin)
            bins.append(self.bins.intern(adapt(bin) if adapt else bin))
        return np.array(bins, np.int64)[key_of]

    def _check_attributes(self, bin: Bin) -> None:
        surface, code = bin.surface, bin.shading.key.code
        for name, standard in code.attributes.items() if code else ():
            if code and standard is None and custom_attribute(name) not in surface.columns:
                self.storage.warn_once(
                    (surface.label, code.name, name),
                    f"The {surface.label} has no attribute {name!r}, so the shader '{code.name}' reads zeros. "
                    f"Add it with attributes={{{name!r}: ...}}.",
                )


def see_through(shading: Shading) -> Shading:
    """For an instance or copies with an alpha below 1. A mask and a user's shader have other uses for that."""
    traits = shading.key.traits
    if traits.blend != "off" or traits.shader_needs & Needs.ALPHA_MASK or shading.key.code:
        return shading
    return shading._replace(key=shading.key._replace(traits=traits.with_blend("mix")))
