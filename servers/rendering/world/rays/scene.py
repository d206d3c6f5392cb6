"""The top level of the hierarchy (TLAS): a tree over the draw items of a scenario, with a record for each."""

from typing import NamedTuple

import numpy as np

from .....core.arrays import F32, F64, U32, Ints
from .....core.rid import rows_of
from ...storage.sky_filter import LUMINANCE
from ...storage.texel_table import TexelTable
from ..items import DrawItems
from . import bvh
from .materials import CULLS_BACK, CULLS_FRONT, MATERIAL_TEXELS
from .matrices import cofactors_and_determinants, times

# The texels of an item, as `rays/scene.glsl` has them.
ENTRY, HEADER, TO_WORLD, MESH, TINT, FACTORS, ITEM_TEXELS = 0, 1, 2, 5, 6, 7, 8

_LAYER_BITS = 20
_FLATTEST = 1e-6  # of a transform's scales, against its largest. One that flattens a mesh altogether has no inverse


class ItemColumns(NamedTuple):
    """Arrays with a row for each item that rays can hit."""

    item: Ints
    material: Ints  # its place among the scene's records
    root: Ints
    first_triangle: Ints
    bounds: F32
    area: F64


class BinColumns(NamedTuple):
    """Arrays with a row for each bin among those items."""

    bin: Ints
    flags: Ints
    attribute_places: Ints
    origin: F64  # that its items' transforms lack
    records: U32
    emission: F32


class RayScene(NamedTuple):
    """A scenario as rays see it. Positions are about `anchor`."""

    version: int
    anchor: tuple[float, ...]
    root: int  # of its tree, with which its range of the table starts
    length: int
    first_item: int  # the address of the first of their records
    first_emitter: int  # each is an item's address, and the share of all emitted light up to it
    emitters: int
    flags: int  # of any of its items
    bins: Ints  # a record's `bin` is a place in this
    item_bins: Ints  # that place, for each item
    ids: Ints  # likewise
    first_triangles: Ints


def build_scene(
    table: TexelTable,
    items: DrawItems,
    placed: ItemColumns,
    materials: BinColumns,
    version: int,
    anchor: tuple[float, ...],
) -> RayScene:
    models = _models(items, placed.item, materials.origin[placed.material], anchor)
    usable = np.flatnonzero(np.isfinite(models).all(axis=(0, 1)) & models[:, :3].any(axis=(0, 1)))
    placed, models = ItemColumns._make(column[usable] for column in placed), _invertible(models.take(usable, axis=2))
    cofactors, determinants = cofactors_and_determinants(models[:, :3])
    count, flags = len(usable), materials.flags[placed.material]
    power = (materials.emission @ LUMINANCE)[placed.material] * placed.area * _area_scales(cofactors)
    power *= np.where(flags & (CULLS_BACK | CULLS_FRONT), 1, 2)
    emitters = np.flatnonzero(power > 0)

    forest = bvh.build(*_world_boxes(models, placed.bounds), np.array([count])) if count else None
    tree_texels = forest.records.size // 4 if forest else 0
    lengths = tree_texels, ITEM_TEXELS * count, materials.records.size // 4, len(emitters)
    start = table.take(length := sum(lengths))
    ends = np.cumsum(lengths)
    first_item, first_material, first_emitter = (start + ends[:3]).tolist()
    tree, records, material_records, emitter_records = np.split(table.edit(start, length), ends[:3])
    material_records[...] = materials.records.reshape(-1, 4)

    shares = (power[emitters].cumsum() / power[emitters].sum()).astype(np.float32)
    emitter_records[:, 0], emitter_records[:, 3] = first_item + ITEM_TEXELS * emitters, shares.view(np.uint32)

    records = records.reshape(count, ITEM_TEXELS, 4)
    floats, ids = records.view(np.float32), items.instances.ids(items.instance[placed.item])
    seen_on, casts_on = items.seen_on[placed.item], items.casts_on[placed.item]
    floats[:, ENTRY, :3], records[:, ENTRY, 3] = models[:, 3].T, placed.root
    records[:, HEADER] = np.transpose((ids, flags, seen_on, casts_on))
    floats[:, TO_WORLD:MESH] = models.transpose(2, 0, 1)
    triangles = items.bins.triangles[materials.bin[placed.material]]
    places, material = materials.attribute_places[placed.material], first_material + MATERIAL_TEXELS * placed.material
    records[:, MESH] = np.transpose((placed.first_triangle, triangles, places, material))
    factors = items.storage.materials.factors[rows_of(items.material[placed.item])]
    floats[:, TINT] = factors[:, :4] * (1 if items.tint is None else items.tint[placed.item])
    floats[:, FACTORS, :2], floats[:, FACTORS, 2], records[:, FACTORS, 3] = factors[:, 4:6], 0, placed.material
    floats[emitters, FACTORS, 2] = np.diff(shares, prepend=0)

    if forest:
        leaves = np.empty((count, bvh.RECORD_TEXELS, 4), np.uint32)
        leaves.view(np.float32)[..., :3] = (cofactors / determinants).T
        addresses = first_item + ITEM_TEXELS * np.arange(count)
        leaves[..., 3] = np.transpose((seen_on | flags << _LAYER_BITS, addresses | bvh.LEAF, casts_on))
        forest.records[forest.leaves] = leaves
        tree[...] = forest.records.reshape(-1, 4)
    return RayScene(
        version=version,
        anchor=anchor,
        root=start,
        length=length,
        first_item=first_item,
        first_emitter=first_emitter,
        emitters=len(emitters),
        flags=int(np.bitwise_or.reduce(flags)),
        bins=materials.bin,
        item_bins=placed.material,
        ids=ids,
        first_triangles=placed.first_triangle,
    )


def _models(items: DrawItems, chosen: Ints, origins: F64, anchor: tuple[float, ...]) -> F64:
    """(3, 4, N)."""
    models = np.array(items.transform[chosen, :3].transpose(1, 2, 0), np.float64, order="C")
    models[:, 3] += times(models[:, :3], origins.T) - np.array(anchor)[:, None]
    if items.remainder is not None:
        models[:, 3] += items.remainder[chosen].T
    return models


def _invertible(models: F64) -> F64:
    linear = models[:, :3]
    volumes = abs(cofactors_and_determinants(linear)[1])
    flat = np.flatnonzero(volumes < _FLATTEST * np.square(linear).sum(axis=(0, 1)) ** 1.5)
    left, scales, right = np.linalg.svd(linear[..., flat].transpose(2, 0, 1))
    linear[..., flat] = (left * np.maximum(scales, _FLATTEST * scales[:, :1])[:, None] @ right).transpose(1, 2, 0)
    return models


def _area_scales(cofactors: F64) -> F64:
    """Exact for an even scale, and near enough to choose among emitters for any other."""
    return np.sqrt(np.square(cofactors).sum(axis=(0, 1)) / 3)


def _world_boxes(models: F64, bounds: F32) -> tuple[F32, F32]:
    low, high = np.array(bounds.transpose(1, 2, 0), np.float64, order="C")
    centers, halves = times(models[:, :3], (low + high) / 2) + models[:, 3], times(abs(models[:, :3]), (high - low) / 2)
    return (centers - halves).astype(np.float32), (centers + halves).astype(np.float32)
