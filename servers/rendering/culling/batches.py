"""Expanding a scenario's instances into items, sorted so that those which can share a draw are neighbours.

An item is one surface of one instance, or of one copy in a multimesh. Python runs here for each distinct mesh and
material, and only when the scenario's structure has changed.
"""

import logging
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....core.arrays import Bools, Ints
from ....core.errors import UsageError
from ....core.rid import rows_of
from ..materials.shading import Shading
from ..storage.geometry import own_attribute
from ..storage.meshes import Surface
from ..storage.storage import Storage

if TYPE_CHECKING:
    from ..shaders.user import ShaderCode

log = logging.getLogger("vitrail")


class Batch(NamedTuple):
    surface: Surface
    shading: Shading
    skinned: bool


class Items(NamedTuple):
    """Blended items come last."""

    batches: list[Batch]
    batch: Ints
    instance: Ints  # rows of the storage's tables
    material: Ints
    copies: dict[int, Ints]  # by multimesh row: its items, with a row for each instance and surface
    skeleton: Ints | None  # rows, or -1; None if nothing is skinned


def gather_items(storage: Storage, members: Ints) -> Items:
    """The items of these instances."""
    instances, multimeshes = storage.instances, storage.multimeshes
    base = instances.base[members]
    multimesh = np.where(multimeshes.alive(base), rows_of(base), -1)
    mesh = np.where(multimesh < 0, base, multimeshes.mesh[multimesh])
    copies = np.where(multimesh < 0, 1, multimeshes.count[multimesh])
    drawn = np.flatnonzero(storage.meshes.alive(mesh) & (copies > 0))

    # A part is one surface of one instance.
    meshes, mesh_of = _distinct(rows_of(mesh[drawn]))
    by_mesh = [storage.meshes.by_row[row].surfaces for row in meshes]
    surfaces = [surface for own in by_mesh for surface in own]
    counts = np.array([len(own) for own in by_mesh], np.int64)
    owner, nth = expand(counts[mesh_of])
    surface, member = starts_of(counts)[mesh_of[owner]] + nth, drawn[owner]
    instance = members[member]
    material = _materials(storage, surfaces, surface, instance)
    skinned = _skinned(storage, surfaces, surface, instance)

    materials, material_of = _distinct(material)
    by_material = [storage.materials.shading(row) for row in materials]
    shadings = sorted(dict.fromkeys(by_material), key=lambda shading: ("BLEND" in shading.kind.features, shading.kind))
    rank = {shading: index for index, shading in enumerate(shadings)}
    shading = np.array([rank[shading] for shading in by_material], np.int64)[material_of]
    keys, batch = _distinct((shading * len(surfaces) + surface) * 2 + skinned)
    batches = [
        Batch(surfaces[key // 2 % len(surfaces)], shadings[key // 2 // len(surfaces)], bool(key % 2)) for key in keys
    ]

    for each in batches:
        if code := each.shading.kind.code:
            _check_attributes(storage, code, each.surface)

    order = batch.astype(np.min_scalar_type(len(batches))).argsort(kind="stable")  # by radix, up to 16 bits
    member, sizes = member[order], copies[member[order]]
    part = np.repeat(order, sizes)
    starts = starts_of(sizes)
    return Items(
        batches,
        batch[part],
        instance[part],
        material[part],
        {row: starts[parts, None] + np.arange(multimeshes.count[row]) for row, parts in _groups(multimesh[member])},
        np.where(skinned, rows_of(instances.skeleton[instance]), -1)[part] if skinned.any() else None,
    )


def _materials(storage: Storage, surfaces: list[Surface], surface: Ints, instance: Ints) -> Ints:
    table, override = storage.materials, storage.instances.material[instance]
    own = np.array([surface.material for surface in surfaces], np.int64)[surface]
    material = np.where(table.alive(override), override, own)
    missing = ~table.alive(material)
    for index in _distinct(surface[missing])[0]:
        if not surfaces[index].warned:
            surfaces[index].warned = True
            log.warning("The %s has no material, and shows magenta. Give it one.", surfaces[index].label)
    return np.where(missing, table.missing.row, rows_of(material))


def _skinned(storage: Storage, surfaces: list[Surface], surface: Ints, instance: Ints) -> Bools:
    skeleton = storage.instances.skeleton[instance]
    has = np.where(storage.skeletons.alive(skeleton), storage.skeletons.bones[rows_of(skeleton)], 0)
    needs = np.array([surface.bones for surface in surfaces], np.int64)[surface]
    skinned = (needs > 0) & (has > 0)
    for part in np.flatnonzero(skinned & (has < needs))[:1]:
        raise UsageError(
            f"The {surfaces[surface[part]].label} needs {needs[part]} bones, and its skeleton has {has[part]}. "
            "Give the skeleton more, or detach it."
        )
    return skinned


def _check_attributes(storage: Storage, code: "ShaderCode", surface: Surface) -> None:
    for name, standard in code.attributes.items():
        if standard is None and own_attribute(name) not in surface.columns:
            storage.warn_once(
                (surface.label, code.name, name),
                f"The {surface.label} has no attribute {name!r}, so the shader '{code.name}' reads zeros. "
                f"Add it with attributes={{{name!r}: ...}}.",
            )


def _distinct(values: Ints) -> tuple[list[int], Ints]:
    """The values in order, each once, and the place of each among those. None is negative."""
    if values.max(initial=0) > 4 * len(values):
        distinct, place = np.unique(values, return_inverse=True)
        return distinct.tolist(), place
    present = np.bincount(values) > 0  # counting is ten times as quick as sorting
    return np.flatnonzero(present).tolist(), (present.cumsum() - 1).take(values)


def starts_of(counts: Ints) -> Ints:
    return np.cumsum(counts) - counts


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """For counts (2, 3): the owners (0, 0, 1, 1, 1) and the places (0, 1, 0, 1, 2)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - starts_of(counts)[owner]


def _groups(labels: Ints) -> list[tuple[int, Ints]]:
    """The places of each label that is not negative."""
    places = np.flatnonzero(labels >= 0)
    places = places[np.argsort(labels[places], kind="stable")]
    distinct, starts = np.unique(labels[places], return_index=True)
    return list(zip(distinct.tolist(), np.split(places, starts)[1:], strict=True))
