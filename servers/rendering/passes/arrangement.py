"""Putting visible items into drawing order. Neighbours with one bin and one winding take one draw."""

from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, Floats, Ints
from ....core.rid import rows_of
from ..device.commands import Indices, IndirectArguments
from ..device.resources import Buffer, Rect, Size
from ..materials.traits import Needs
from ..world.cameras import CameraArray
from ..world.items import DrawItems

_VIEW_SHIFT = 20  # past the layers
VertexBuffer = tuple[Buffer, int]


class Indirect(NamedTuple):
    """Where the device has put a draw's instances, and their range."""

    streams: tuple[VertexBuffer, VertexBuffer]
    indexed: IndirectArguments
    unindexed: IndirectArguments


class CulledTriangles(NamedTuple):
    """Those that are left of each instance of a draw."""

    indices: Indices
    corners: int  # about how many that is, for one
    arguments: IndirectArguments


class InstancedDraw(NamedTuple):
    """A range of the streams."""

    key: int  # twice the bin, plus one if mirrored
    first: int
    instances: int
    scissor: Rect | None
    indirect: Indirect | None = None  # `instances` is then an upper bound
    triangles: CulledTriangles | None = None


_instanced_draw = partial(tuple.__new__, InstancedDraw)  # from all its fields, in half the time of its constructor


class Arrangement(NamedTuple):
    """Items in the order of the streams. Unless some are blended, it holds wherever they and the cameras move."""

    found: Ints
    views: Ints
    places: Ints | None  # that they had before; None if the same
    instance_data: F32
    opaque: int  # how many items are; they come first
    opaque_draws: list[InstancedDraw]
    starts: Ints  # of those
    ties: list[Ints]  # keys that order those that reach equally far
    blended_draws: list[InstancedDraw]
    triangles: int
    is_scissored: bool

    def opaque_in_order(self, items: DrawItems, transforms: F32, cameras: CameraArray) -> list[InstancedDraw]:
        """What reaches furthest, as floors and walls do, comes last, so that the depth test spares its shading.

        `transforms` are those of the stream, about the cameras. Coarse steps leave draws of equal state together.
        """
        draws, opaque, keys = self.opaque_draws, self.opaque, self.ties
        if len(draws) < 2:
            return draws
        if not self.is_scissored:
            centers, backs = transforms[:opaque, :3, 3], cameras.axes[:, 2].astype(np.float32)
            if len(backs) > 1:
                depths = np.einsum("na,na->n", centers, backs.take(self.views[:opaque], axis=0))
            else:
                depths = centers @ backs[0]
            far = np.maximum.reduceat(items.spheres[3].take(self.found[:opaque]) - depths, self.starts)
            keys = [*keys, depth_bucket(far)]
        return [draws[nth] for nth in np.lexsort(keys).tolist()]


def depth_bucket(depths: Floats) -> Ints:
    """Two to each doubling of the depth."""
    return np.frexp(np.square(np.maximum(depths, 1e-6)))[1]


def arrange(
    items: DrawItems,
    found: Ints,
    views: Ints,
    cameras: CameraArray,
    needs: int,
    sorting: int,
    in_atlas: bool,
    scissor: Size | None,
) -> Arrangement:
    """With a `scissor`, each view of that size has draws of its own."""
    places = None
    if needs & Needs.SPLATS:
        places = np.flatnonzero(items.bins.needs.take(items.bin.take(found)) & Needs.SPLATS == 0)
        found, views = found.take(places), views.take(places)
    bins, mirrored = items.bin.take(found), items.mirrored.take(found)
    if cameras.flip_y:
        mirrored ^= items.bins.needs.take(bins) & Needs.CLIP_SPACE == 0  # which the camera does not reach
    keys = bins + bins + mirrored
    order, opaque = _drawing_order(items, found, views, cameras, keys, sorting)
    if order is not None:
        found, keys, views = found.take(order), keys.take(order), views.take(order) if in_atlas else views
        places = order if places is None else places.take(order)
    data = instance_data(items, found, views if in_atlas else None, needs)

    is_edge = np.ones(len(found) + 1, np.bool_)
    is_edge[1:-1] = (keys[1:] != keys[:-1]) | (views[1:] != views[:-1]) if scissor else keys[1:] != keys[:-1]
    edges = is_edge.nonzero()[0]
    starts, counts = edges[:-1], edges[1:] - edges[:-1]
    scissors = [(0, view * scissor[1], *scissor) for view in views[starts].tolist()] if scissor else repeat(None)
    keys, solid = keys.take(starts), int(starts.searchsorted(opaque))
    draws = list(
        map(_instanced_draw, zip(keys.tolist(), starts.tolist(), counts.tolist(), scissors, repeat(None), repeat(None)))
    )
    # Bin numbers depend on what was drawn before, so the order comes from what does not.
    firsts, bins = found.take(starts[:solid]), keys >> 1
    materials, variants = rows_of(items.material.take(firsts)), items.bins.variant.take(bins[:solid])
    ties = [firsts, items.instance.take(firsts), materials, variants]
    triangles = int(items.bins.triangles.take(bins) @ counts)
    return Arrangement(
        found, views, places, data, opaque, draws[:solid], starts[:solid], ties, draws[solid:], triangles, bool(scissor)
    )


def _drawing_order(
    items: DrawItems, found: Ints, views: Ints, cameras: CameraArray, keys: Ints, sorting: int
) -> tuple[Ints | None, int]:
    """Opaque items by bin, then each view's others from back to front; and how many are opaque. None: as they are."""
    narrow = np.uint16 if len(items.bins.needs) <= 1 << 15 else np.int32  # NumPy sorts those by radix
    if not (sorting and (sorts := items.bins.needs.take(keys >> 1) & sorting != 0).any()):
        return keys.astype(narrow).argsort(kind="stable") if (keys[1:] < keys[:-1]).any() else None, len(found)
    opaque, blended = np.flatnonzero(~sorts), np.flatnonzero(sorts)
    commuting = items.bins.commuting.take(keys.take(blended) >> 1)
    if not commuting[0] or (commuting != commuting[0]).any():
        view, centers = views.take(blended), items.precise_centers(found.take(blended))
        centers -= cameras.positions.take(view, axis=0)
        towards_camera = np.einsum("na,na->n", centers, cameras.axes[:, 2].take(view, axis=0))
        blended = blended.take(np.lexsort((towards_camera, view)))
    elif len(cameras) == 1:  # any order gives one picture, so take that of the fewest draws
        blended = blended.take(keys.take(blended).astype(narrow).argsort(kind="stable"))
    by_bin = keys[opaque].astype(narrow).argsort(kind="stable")
    return np.concatenate((opaque[by_bin], blended)), len(opaque)


def instance_data(items: DrawItems, found: Ints, views: Ints | None, needs: int) -> F32:
    """Base colour, metallic and roughness; then as integers the layers with the view, and the copy's number."""
    data = items.storage.materials.factors.take(rows_of(items.material.take(found)), axis=0)
    if items.tint is not None:
        data[:, :4] *= items.tint.take(found, axis=0)
    numbers, layers = data.view(np.int32), items.seen_on.take(found)
    numbers[:, 6] = layers if views is None else layers | views << _VIEW_SHIFT
    if needs & Needs.COPY_NUMBER:
        numbers[:, 7] = items.copy.take(found) + items.instances.copy.take(items.instance.take(found))
    return data
