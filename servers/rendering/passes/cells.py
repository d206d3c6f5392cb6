"""Finding the lights that reach each cell of the view. See `light_cells.glsl`.

The view is cut into columns, rows and, for clusters, slices. NumPy finds the lights in each of these slabs, as bits.
A cell has the lights that all of its slabs have. Bits need no atomics and no limit for one cell, and they keep the
order in which light is summed.
"""

import math

import numpy as np

from ....core.arrays import U32, Bools
from ..culling.viewpoints import unit_planes
from ..device.commands import Dispatch
from ..device.resources import NEAREST_CLAMP, Format, Sampled, TextureUsage
from ..device.tables import table_size
from ..lighting.light_set import ENDLESS
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from .graph import Pass, Slot
from .shot import Shot

_SMALLEST_CELL = 16  # pixels
_MOST_TILES = 4096  # in a target; past it, they grow
_SLICES = 8
_WORKGROUP = 8  # clusters along x and along y
_CELLS = UniformBlock.declared_in("light_cells.glsl", "Cells")


def _bin_tiles(shot: Shot) -> None:
    size = _cell_size(shot)
    columns, rows = _slabs_across(shot, 0, size), _slabs_across(shot, 1, size)
    words = columns.shape[2]
    tiles = np.empty((len(rows), rows.shape[1], columns.shape[1], 1 + words), np.uint32)
    filled = np.bitwise_and(rows[:, :, None], columns[:, None], out=tiles[..., 1:]) != 0
    first, end = filled.argmax(axis=3), words - filled[..., ::-1].argmax(axis=3)
    tiles[..., 0] = (first | end << 16) * filled.any(axis=3)
    block = _CELLS.pack(counts=(columns.shape[1], rows.shape[1], 1), words=words, size=size)
    shot.inputs[Slot.CELLS] = Inputs.of(
        Cells=shot.workspace.stream("cells", block), cell_table=shot.workspace.table("light tiles", tiles)
    )


def _build_clusters(shot: Shot) -> None:
    size, workspace = _cell_size(shot), shot.workspace
    columns, rows = _slabs_across(shot, 0, size), _slabs_across(shot, 1, size)
    slices, nearest, span = _slabs_along(shot)
    (views, width, words), height = columns.shape, rows.shape[1]
    block = _CELLS.pack(counts=(width, height, _SLICES), words=words, size=size, nearest=nearest, per_depth=1 / span)
    cells = Inputs.of(Cells=workspace.stream("cells", block))

    extent = table_size(
        views * width * height * _SLICES * (1 + words), shot.kit.queue.capabilities, "The light clusters"
    )
    table = workspace.rows("light clusters", extent, Format.R32UI, TextureUsage.SAMPLED | TextureUsage.STORAGE)
    slabs = workspace.table("light slabs", np.concatenate((columns, rows, slices), axis=1))
    inputs = shot.views | shot.read(Slot.LIGHTS) | cells | Inputs.of(slabs=slabs, cell_table=table)
    workgroups = -(-width // _WORKGROUP), -(-height // _WORKGROUP), views * _SLICES
    pipeline = shot.kit.pipelines.compute(shot.running, "clusters.comp", inputs)
    shot.kit.queue.add(Dispatch(pipeline, (inputs.group,), workgroups))
    shot.inputs[Slot.CELLS] = cells | Inputs.of("CLUSTERS", cell_table=Sampled(table, NEAREST_CLAMP))


def _cell_size(shot: Shot) -> int:
    needed = math.sqrt(shot.size[0] * shot.size[1] * shot.column / _MOST_TILES)
    return _SMALLEST_CELL * math.ceil(needed / _SMALLEST_CELL)


def _slabs_across(shot: Shot, axis: int, size: int) -> U32:
    """The lights in each column of the pictures, or in each row."""
    lights, clip = shot.lights, shot.eyes.clip
    edges = np.arange(0, shot.size[axis] + size, size)[:, None] * (2 / shot.size[axis]) - 1
    inside = lights.distances(unit_planes(clip[:, axis, None] - edges * clip[:, 3, None]), lights.tabled)
    radii = lights.bounds[lights.tabled, 3]
    return _as_words((inside[:, :-1] >= -radii) & (inside[:, 1:] <= radii) & lights.shines_for(lights.tabled)[:, None])


def _slabs_along(shot: Shot) -> tuple[U32, float, float]:
    """The lights in each slice, and the start and length of the depths that are sliced: those that lights reach."""
    lights, eyes = shot.lights, shot.eyes
    depths = lights.distances(np.pad(-eyes.axes[:, 2:], ((0, 0), (0, 0), (0, 1))), lights.tabled)
    radii = lights.bounds[lights.tabled, 3]
    near, far, finite = eyes.ranges[:, 0].min(), eyes.ranges[:, 1].max(), radii < ENDLESS
    nearest = max(near, (depths - radii)[..., finite].min()) if finite.any() else near
    span = min(far, (depths + radii)[..., finite].max(initial=near)) - nearest
    span = max(span, 1e-3 * abs(nearest), 1e-9)
    edges = nearest + span * np.linspace(0, 1, _SLICES + 1)[:, None] ** 2
    return _as_words((depths + radii >= edges[:-1]) & (depths - radii <= edges[1:])), nearest, span


def _as_words(bits: Bools) -> U32:
    packed = np.packbits(bits, axis=-1, bitorder="little")
    words = np.zeros((*bits.shape[:-1], max(-(-packed.shape[-1] // 4), 1)), np.uint32)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def _has_local_lights(shot: Shot) -> bool:
    return bool(len(shot.draw_list.lights) and len(shot.lights.local))


TILES = Pass(name="light tiles", record=_bin_tiles, writes=(Slot.CELLS,), applies=_has_local_lights)
CLUSTERS = Pass(
    name="light clusters", record=_build_clusters, reads=(Slot.LIGHTS,), writes=(Slot.CELLS,), applies=_has_local_lights
)
