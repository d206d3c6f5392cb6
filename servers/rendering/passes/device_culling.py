"""Culling on the device: three dispatches write the streams of `instancing.py`, and the arguments of indirect draws.

The first marks the pairs of an item and a view that are visible, the second takes the prefix sums of the marks, and the
third writes each visible pair at its sum. So the items of a draw keep their order, as they do under NumPy.
"""

import numpy as np

from ....core.arrays import F32, U8, U32, Ints
from ....core.rid import rows_of
from ..device.commands import INDIRECT_SIZE, MAX_INDIRECT_VERTICES, Dispatch, IndirectArguments
from ..device.pipeline import Binding
from ..graph.encoder import Encoder
from ..graph.pipelines import Pipelines
from ..graph.view_batch import MAX_VIEWS
from ..materials.traits import Needs
from ..shaders.uniforms import UniformBlock
from ..storage.instances import FAR
from ..world.cameras import CameraArray
from ..world.device_items import DeviceShare
from ..world.items import DrawItems
from .arrangement import Indirect, InstancedDraw, depth_bucket
from .device_tables import WORKGROUP, compute_pipeline, scatter_pipeline, update_tables
from .instancing import DeviceCull

_VIEW = UniformBlock.of_struct("cull.glsl", "CullView")
_HEADER_SIZE, _BLOCK_SIZE, _DRAW_SIZE = 32, 48, 48  # bytes, in `cull.glsl` and `cull_scan.comp`
_TABLES = "Placements", "AllDetails", "Order", "Insertions"
_STEPS = {
    shader: (Binding("Culling", "uniforms"), *[Binding(name, "storage") for name in names])
    for shader, names in {
        "cull_mark.comp": (*_TABLES, "Blocks"),
        "cull_scan.comp": ("Blocks", "Draws"),
        "cull_stream.comp": (*_TABLES, "Blocks", "Transforms", "Instances"),
    }.items()
}


def precompile_culling(pipelines: Pipelines) -> None:
    scatter_pipeline(pipelines)
    for shader, layout in _STEPS.items():
        compute_pipeline(pipelines, shader, layout)


def cull_on_device(encoder: Encoder, cull: DeviceCull, cameras: CameraArray) -> list[InstancedDraw]:
    """Queue the dispatches, and return the draws that read their results."""
    items, share, pipelines = encoder.batch.items, cull.share, encoder.context.pipelines
    pairs, (keys, most, arguments) = share.length * len(cameras), _plan_draws(items, share, cameras)
    blocks = pairs // WORKGROUP + 1  # so that the end of the last draw lies in one
    header = np.array((pairs, len(cameras), share.late_count, len(keys), cull.casts, 0, 0, 0), np.int32)
    block = np.concatenate((header.view(np.uint8), _views(items, cameras, cull.planes, cull.masks).ravel()))

    buffers = update_tables(encoder, share)
    buffers["Culling"] = encoder.upload("culling", block, at_least=_HEADER_SIZE + MAX_VIEWS * _VIEW.size)
    buffers["Draws"] = encoder.upload("indirect draws", arguments, "storage")
    for name, size in ("Blocks", (blocks + 1) * _BLOCK_SIZE), ("Transforms", 64 * pairs), ("Instances", 32 * pairs):
        buffers[name] = encoder.pool.stream(f"{encoder.name}: culled {name.lower()}", size, "storage")
    for (shader, layout), workgroups in zip(_STEPS.items(), (blocks, 1, blocks), strict=True):
        group = tuple([buffers[binding.name] for binding in layout])
        encoder.add(Dispatch(compute_pipeline(pipelines, shader, layout), (group,), (workgroups, 1, 1)))

    streams, source = ((buffers["Transforms"], 0), (buffers["Instances"], 0)), buffers["Draws"]
    return [
        InstancedDraw(
            key,
            0,
            instances,
            None,
            Indirect(streams, IndirectArguments(source, at), IndirectArguments(source, at + INDIRECT_SIZE)),
        )
        for key, instances, at in zip(keys, most, range(0, arguments.nbytes, _DRAW_SIZE), strict=True)
    ]


def _views(items: DrawItems, cameras: CameraArray, planes: F32 | None, masks: Ints | int) -> U8:
    origins = cameras.positions.astype(np.float32)
    is_far = items.remainder is not None or abs(cameras.positions).max() > FAR
    return _VIEW.pack_array(
        len(cameras),
        planes=np.zeros((len(cameras), 6, 4)) if planes is None else planes,
        origin=origins,
        origin_remainder=(cameras.positions - origins) * is_far,
        mask=masks,
    )


def _plan_draws(items: DrawItems, share: DeviceShare, cameras: CameraArray) -> tuple[list[int], list[int], U32]:
    """The keys of the draws, the most instances that each can have, and their records for `cull_scan.comp`."""
    present, views = np.flatnonzero(share.counts), len(cameras)
    starts, ends, firsts = share.ranges(present >> 1)
    # The order of `Arrangement.opaque_in_order`, with a bin's first item standing in for those in view.
    by = [firsts, items.instance[firsts], rows_of(items.material[firsts]), items.bins.variant[present >> 1]]
    if views == 1:
        spheres = items.spheres[:, firsts]
        far = spheres[3] - (spheres[:3].T - cameras.positions[0]) @ cameras.axes[0, 2]
        by.append(depth_bucket(far))
    listed = np.array((present, starts * views, ends * views, share.counts[present] * views)).T[np.lexsort(by)]

    keys, most, records = [], [], []
    for key, start, end, count in listed.tolist():
        bin = items.bins.by_number[key >> 1]
        first_index = bin.indices.offset // bin.indices.item_size if bin.indices else 0
        arguments = bin.corners, 0, first_index, 0, 0, bin.corners, 0, 0, 0
        flipped = cameras.flip_y and not items.bins.needs[key >> 1] & Needs.CLIP_SPACE
        step = MAX_INDIRECT_VERTICES // bin.corners
        for first in range(start, end, step):
            keys.append(key ^ flipped)
            most.append(min(step, end - first, count))
            records.append((*arguments, first, min(first + step, end), key % 2))
    return keys, most, np.array(records, np.uint32)
