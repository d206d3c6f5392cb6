"""Culling tiny and back-facing triangles for a software rasteriser, which spends several times NumPy's time on each.

It pays where a dense mesh is drawn small and often, as in many worlds. Each instance then has its own range of indices,
and those of a bin are one multi-draw.
"""

import numpy as np

from ....core.arrays import F32, U32, Ints
from ....core.indexing import ranges, starts_of
from ..device.commands import INDIRECT_SIZE, Indices, IndirectArguments
from ..graph.encoder import Encoder
from ..materials.traits import Needs
from ..world.bins import Bin
from ..world.cameras import CameraArray
from ..world.small_triangles import SAMPLE_LOCATIONS, Projections, Raster, covering_triangles, may_cover
from .arrangement import CulledTriangles, InstancedDraw

_LEAST_INSTANCES = 8  # of a draw; with fewer, NumPy gathers vertices no quicker than the driver
_LEAST_TRIANGLES = 1 << 14  # of all those instances, to pay for the trial
_TRIAL = 64, 8  # triangles and instances
_MOST_KEPT = 1 / 3  # of the trial's triangles; those that are kept share few vertices, and cost more than before
_WIDTH = 64  # instances that are projected at once,
_MOST_PROJECTED = 1 << 22  # unless that makes more vertices than this
_MOST_INDICES = 1 << 24  # of a view batch, past which draws stay whole
_WINDINGS = {"back": -1, "front": 1, "none": 0}  # Y points down


def cull_triangles(
    encoder: Encoder, draws: list[InstancedDraw], transforms: F32, views: Ints, cameras: CameraArray
) -> list[InstancedDraw]:
    """The batch's opaque draws again, with `triangles` where that pays. `transforms` and `views` are the stream's."""
    batch, bins, capabilities = encoder.batch, encoder.batch.items.bins, encoder.context.capabilities
    dense = [
        (place, draw)
        for place, draw in enumerate(draws)
        if _LEAST_INSTANCES <= draw.instances <= capabilities.multi_draws
        and bins.needs.item(draw.key >> 1) & Needs.TRIANGLE_CULLING
        and bins.triangles.item(draw.key >> 1) * draw.instances >= _LEAST_TRIANGLES
    ]
    if not dense or batch.msaa not in SAMPLE_LOCATIONS:
        return draws
    raster = Raster.of(batch.size, batch.msaa, batch.atlas, capabilities.subpixel_bits)
    to_pixels, room = raster.to_pixels(cameras.clip), _MOST_INDICES
    culled: dict[int, tuple[Ints, U32]] = {}
    for place, (key, first, instances, *_) in dense:
        bin, rows = bins.by_number[key >> 1], slice(first, first + instances)
        of_views = to_pixels.take(views[rows], axis=0) if len(cameras) > 1 else to_pixels
        projections = Projections.of(of_views, transforms[rows], bins.box[key >> 1], raster)
        winding = _WINDINGS[bin.shading.key.traits.cull] * (-1 if key & 1 else 1)
        if kept := _cull(bin, projections, raster, winding, room):
            culled[place], room = kept, room - kept[1].size
    return _upload(encoder, draws, culled) if culled else draws


def _cull(bin: Bin, projections: Projections, raster: Raster, winding: int, room: int) -> tuple[Ints, U32] | None:
    """How many triangles each instance keeps, and their indices. None if that would not pay, or not fit."""
    positions, indices, instances = bin.surface.vertex_data[:, :3], bin.surface.index_data, len(projections.least_w)
    drawn = np.arange(bin.corners) if indices is None else indices[: bin.corners]
    triangles = np.asarray(drawn, np.uint32).reshape(-1, 3)
    tried = triangles[:: len(triangles) // _TRIAL[0] | 1].T  # an odd step takes both halves of quads
    pixels = projections.part(slice(None, None, instances // _TRIAL[1])).apply(positions[tried.ravel()])
    if may_cover(pixels.reshape(2, *tried.shape, -1), raster, winding).mean() > _MOST_KEPT:
        return None
    step, parts = min(max(_MOST_PROJECTED // len(positions), 1), _WIDTH), []
    for first in range(0, instances, step):
        pixels = projections.part(slice(first, first + step)).apply(positions)
        parts.append(covering_triangles(pixels, triangles, raster, winding))
        if (room := room - 3 * len(parts[-1][1])) < 0:
            return None
    counts, numbers = map(np.concatenate, zip(*parts, strict=True))
    return counts, triangles.take(numbers, axis=0)


def _upload(encoder: Encoder, draws: list[InstancedDraw], culled: dict[int, tuple[Ints, U32]]) -> list[InstancedDraw]:
    counts, triangles = map(np.concatenate, zip(*culled.values(), strict=True))
    arguments = np.zeros((len(counts), INDIRECT_SIZE // 4), np.uint32)
    firsts, instances = np.array([(draws[place].first, draws[place].instances) for place in culled]).T
    arguments[:, 0], arguments[:, 1], arguments[:, 2] = 3 * counts, 1, 3 * starts_of(counts)
    arguments[:, 4] = ranges(firsts, instances)
    indices = Indices(encoder.upload("culled indices", triangles, "index"), 0, triangles.itemsize)
    source, draws, offset = encoder.upload("culled draws", arguments, "storage"), draws.copy(), 0
    for place, (of_each, kept) in culled.items():
        own = CulledTriangles(indices, kept.size // len(of_each), IndirectArguments(source, offset, len(of_each)))
        draws[place], offset = draws[place]._replace(triangles=own), offset + len(of_each) * INDIRECT_SIZE
    return draws
