"""The device's copy of the draw items, patched by the rows that have changed. See `cull_items.glsl`."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from ....core.arrays import F32, Array
from ....core.indexing import Span, as_indices
from ..device.commands import Dispatch, WriteBuffer
from ..device.pipeline import Binding, ComputePipeline
from ..device.resources import Buffer
from ..graph.encoder import Encoder
from ..graph.pipelines import Pipelines
from ..materials.traits import Needs
from ..storage.changes import Log
from ..world.device_items import DETAILS_SIZE, PLACEMENT_SIZE, DeviceItems, DeviceShare
from ..world.items import DrawItems
from .arrangement import instance_data
from .instancing import fill_numbers

WORKGROUP = 128

_LEAST_ROWS = 256  # so that a small scene's buffers keep their sizes while instances come and go
_SCATTER = tuple(Binding(name, "storage") for name in ("Rows", "Records", "Table"))


def scatter_pipeline(pipelines: Pipelines) -> ComputePipeline:
    return compute_pipeline(pipelines, "scatter.comp", _SCATTER)


def compute_pipeline(pipelines: Pipelines, shader: str, layout: tuple[Binding, ...]) -> ComputePipeline:
    return pipelines.get(
        shader, lambda: ComputePipeline(label="device culling", source=pipelines.compose(shader), groups=(layout,))
    )


def update_tables(encoder: Encoder, share: DeviceShare) -> dict[str, Buffer]:
    """Bring a share's buffers up to date, and return them by their names in the shaders."""
    items, table, queue = encoder.batch.items, share.table, encoder.context.queue
    kept = table.buffers.get("Placements")
    if kept and (kept.size < items.size * PLACEMENT_SIZE or table.failures != queue.failures):
        table.free_buffers()
    # A patch must not be replayed with the batch, so its commands go to an encoder that is then dropped.
    encoder.flush()
    once = Encoder(encoder.context, encoder.pool, encoder.batch, {})
    try:
        return {
            "Placements": _patched(once, table, "Placements", PLACEMENT_SIZE, table.moved, partial(_placements, table)),
            "AllDetails": _patched(once, table, "AllDetails", DETAILS_SIZE, table.changed, _details),
            "Order": _constant(table, ("order", share.scenario), lambda: share.order.astype(np.uint32)),
            "Insertions": _constant(table, ("insertions", share.scenario), lambda: share.insertions),
        }
    except BaseException:
        table.free_buffers()
        raise


def _constant(table: DeviceItems, name: Hashable, make: Callable[[], Array]) -> Buffer:
    if name not in table.buffers:
        data = make()
        size = max(data.nbytes, 8 * _LEAST_ROWS)
        table.buffers[name] = table.queue.create(Buffer(label="item order", size=size, usage="storage"))
        table.queue.add(WriteBuffer(table.buffers[name], data))
    return table.buffers[name]


def _patched(
    encoder: Encoder, table: DeviceItems, name: str, size: int, log: Log, records: Callable[[DrawItems, Span], F32]
) -> Buffer:
    items, rows = encoder.batch.items, log.take()
    if (buffer := table.buffers.get(name)) is None:
        room = min(max(items.size * 5 // 4, _LEAST_ROWS), table.queue.capabilities.max_storage_size // DETAILS_SIZE)
        buffer = table.buffers[name] = table.queue.create(Buffer(label="draw items", size=room * size, usage="storage"))
        table.failures, rows = table.queue.failures, np.arange(items.size)
    if not len(rows):
        return buffer
    first, end = rows.item(0), rows.item(-1) + 1
    if end - first <= 2 * len(rows):
        encoder.add(WriteBuffer(buffer, records(items, slice(first, end)), first * size))
        return buffer
    listed = np.concatenate(((len(rows), size // 16), rows)).astype(np.uint32)
    patch = (
        encoder.upload(f"rows of {name}", listed, "storage"),
        encoder.upload(f"patch of {name}", records(items, rows), "storage"),
        buffer,
    )
    encoder.add(Dispatch(scatter_pipeline(encoder.context.pipelines), (patch,), (-(-len(rows) // WORKGROUP), 1, 1)))
    return buffer


def _placements(table: DeviceItems, items: DrawItems, span: Span) -> F32:
    """A transform's constant last row makes room for the rest."""
    if isinstance(span, slice):
        np.copyto(records := table.lend_matrices(span.stop - span.start), items.transform[span])
    else:
        records = items.transform.take(span, axis=0)
    if items.remainder is not None:
        records[:, 3, :3] = items.remainder[span]
    records[np.flatnonzero(items.mirrored[span]), 3, 3] = -1
    return records


def _details(items: DrawItems, span: Span) -> F32:
    rows = as_indices(span)
    records = np.empty((len(rows), 5, 4), np.float32)
    numbers, needs = records.view(np.int32), Needs.DEFORMATIONS | Needs.COPY_NUMBER
    records[:, :2, :3] = items.box[span]
    numbers[:, 0, 3], numbers[:, 1, 3] = items.casts_on[span], items.reach[span] == np.inf
    fill_numbers(numbers[:, 2], items, rows, needs, ids=True)
    records[:, 3:] = instance_data(items, rows, None, needs).reshape(-1, 2, 4)
    return records
