"""Finding the lights that reach each cell of the view: a tile, or a cluster. See `light_grid.glsl`.

The view is cut into columns, rows and, for clusters, slices. NumPy finds the lights in each of these slabs, as bits.
A cell has the lights that all of its slabs have. Bits need no atomics and no limit for one cell, and they keep the
order in which light is summed.
"""

import math

import numpy as np

from ....core.arrays import U32, Bools, Ints
from ..device.resources import NEAREST_CLAMP, Format, Sampled, TextureUsage
from ..device.tables import table_size
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import LIGHTING, VIEWS, Slot
from ..graph.view_batch import ViewBatch
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..world.cameras import unit_planes
from ..world.lights import ENDLESS
from .lights import LIGHTS, TABLED_LIGHTS, few_lamps

LIGHT_GRID = Slot[Bindings]("light grid", LIGHTING)

_SMALLEST_CELL = 16  # pixels
_MOST_TILES = 4096  # in a target; past it, they grow
_MOST_BITS = 1 << 24  # for all tiles and lights, likewise
_SLICES = 8
_SLICE_EDGES = np.linspace(0, 1, _SLICES + 1)[:, None] ** 2
_AHEAD = -np.eye(3, 4)  # from a camera's back axis to the plane that it looks away from
_WORKGROUP = 8  # clusters along x and along y
_CELLS = UniformBlock.declared_in("light_grid.glsl", "Cells")


def _bin_tiles(encoder: Encoder) -> None:
    batch, tabled = encoder.batch, encoder.require(TABLED_LIGHTS)
    size = _cell_size(batch, tabled)
    columns, rows = _slabs_across(batch, tabled, 0, size), _slabs_across(batch, tabled, 1, size)
    words = columns.shape[2]
    tiles = np.empty((len(rows), rows.shape[1], columns.shape[1], 1 + words), np.uint32)
    filled = np.bitwise_and(rows[:, :, None], columns[:, None], out=tiles[..., 1:]) != 0
    first, end = filled.argmax(axis=3), words - filled[..., ::-1].argmax(axis=3)
    tiles[..., 0] = (first | end << 16) * filled.any(axis=3)
    block = encoder.upload("cells", _CELLS.pack(counts=(columns.shape[1], rows.shape[1], 1), words=words, size=size))
    encoder.write(
        LIGHT_GRID, Bindings.of(Cells=block, cell_table=encoder.upload_table("light tiles", tiles, Format.R32UI))
    )


def _build_clusters(encoder: Encoder) -> None:
    batch, tabled = encoder.batch, encoder.require(TABLED_LIGHTS)
    size = _cell_size(batch, tabled)
    columns, rows = _slabs_across(batch, tabled, 0, size), _slabs_across(batch, tabled, 1, size)
    slices, nearest, span = _slabs_along(batch, tabled)
    (views, width, words), height = columns.shape, rows.shape[1]
    block = _CELLS.pack(counts=(width, height, _SLICES), words=words, size=size, nearest=nearest, per_depth=1 / span)
    cells = Bindings.of(Cells=encoder.upload("cells", block))

    extent = table_size(
        views * width * height * _SLICES * (1 + words), encoder.context.capabilities, "The light clusters"
    )
    spec = TextureSpec(extent, Format.R32UI, TextureUsage.SAMPLED | TextureUsage.STORAGE)
    table = encoder.pool.growing_texture("light clusters", spec)
    slabs = encoder.upload_table("light slabs", np.concatenate((columns, rows, slices), axis=1), Format.R32UI)
    bindings = encoder.bindings(VIEWS, LIGHTS) | cells | Bindings.of(slabs=slabs, cell_table=table)
    encoder.dispatch("clusters.comp", bindings, (-(-width // _WORKGROUP), -(-height // _WORKGROUP), views * _SLICES))
    encoder.write(LIGHT_GRID, cells | Bindings.of("CLUSTERS", cell_table=Sampled(table, NEAREST_CLAMP, "fragment")))


def _cell_size(batch: ViewBatch, tabled: Ints) -> int:
    tiles = min(_MOST_TILES, _MOST_BITS // (len(tabled) + 1))
    return _SMALLEST_CELL * math.ceil(math.sqrt(math.prod(batch.extent) / tiles) / _SMALLEST_CELL)


def _slabs_across(batch: ViewBatch, tabled: Ints, axis: int, size: int) -> U32:
    """The lights in each column of the pictures, or in each row."""
    lights, clip = batch.visibility.lights, batch.cameras.clip
    edges = np.arange(0, batch.size[axis] + size, size)[:, None] * (2 / batch.size[axis]) - 1
    inside = lights.distances(unit_planes(clip[:, axis, None] - edges * clip[:, 3, None]), tabled)
    radii = lights.bounds[tabled, 3]
    return _as_words((inside[:, :-1] >= -radii) & (inside[:, 1:] <= radii) & lights.shines_for(tabled)[:, None])


def _slabs_along(batch: ViewBatch, tabled: Ints) -> tuple[U32, float, float]:
    """The lights in each slice, and the start and length of the depths that are sliced: those that lights reach."""
    lights, cameras = batch.visibility.lights, batch.cameras
    depths = lights.distances(cameras.axes[:, 2:] @ _AHEAD, tabled)
    radii = lights.bounds[tabled, 3]
    near, far, finite = cameras.ranges[:, 0].min(), cameras.ranges[:, 1].max(), radii < ENDLESS
    nearest = max(near, (depths - radii)[..., finite].min()) if finite.any() else near
    span = min(far, (depths + radii)[..., finite].max(initial=near)) - nearest
    span = max(span, 1e-3 * abs(nearest), 1e-9)
    edges = nearest + span * _SLICE_EDGES
    return _as_words((depths + radii >= edges[:-1]) & (depths - radii <= edges[1:])), nearest, span


def _as_words(bits: Bools) -> U32:
    packed = np.packbits(bits, axis=-1, bitorder="little")
    words = np.zeros((*bits.shape[:-1], max(-(-packed.shape[-1] // 4), 1)), np.uint32)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def _needs_grid(batch: ViewBatch) -> bool:
    return bool(len(batch.items.lights) and len(batch.visibility.scenario_lights.local) and few_lamps(batch) is None)


LIGHT_TILES = Pass(
    name="light tiles", record=_bin_tiles, reads=(TABLED_LIGHTS,), writes=(LIGHT_GRID,), enabled=_needs_grid
)
LIGHT_CLUSTERS = Pass(
    name="light clusters",
    record=_build_clusters,
    reads=(VIEWS, LIGHTS, TABLED_LIGHTS),
    writes=(LIGHT_GRID,),
    enabled=_needs_grid,
)
