"""Short-lived tables of draw items, made from arrays. They allocate none of the server's instances."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, Floats, Ints
from ..storage.changes import Changes, sorted_set
from ..storage.instances import Instances
from .bins import Bin
from .items import DEAD, DrawItems
from .world import World


class InstanceArrays(NamedTuple):
    """Meshes or lights, with a row for each."""

    bases: Ints
    materials: Ints  # 0 for a mesh's own
    transforms: Floats
    colors: F32 | None = None
    user_matrices: F32 | None = None
    numbers: Ints | None = None  # each one's place in the array that it was submitted in


NO_INSTANCES = InstanceArrays(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 4, 4), np.float32))


@contextmanager
def transient_items(
    world: World, scenario: int, parts: Sequence[InstanceArrays], adapt: Callable[[Bin], Bin] | None
) -> Iterator[DrawItems]:
    """The instances of a scenario's row, and then these, all in the new table's scenario 0."""
    lasting, storage = world.update(np.array([scenario])), world.expander.storage
    members = lasting.members(np.array([scenario]))[0] if scenario else np.zeros(0, np.int64)
    copied = sorted_set(lasting.instance[members[lasting.scenario[members] != DEAD]])
    instances, end = Instances(Changes(), storage.deformations), len(copied)
    instances.reserve(end + sum(len(part.bases) for part in parts))
    if end:
        instances.copy_rows(storage.instances, copied)
        instances.has_remainders = storage.instances.has_remainders
    items = DrawItems(world.expander, instances)
    try:
        for part in parts:
            if len(part.bases):
                _store(instances, slice(end, end := end + len(part.bases)), part)
        with storage.queue.profiler.scope("draw list"):
            if end:
                items.add(np.arange(end), np.zeros(end, np.int64), adapt)
            items.compact_if_due()
        yield items
    finally:
        items.discard()
        starts = instances.user_start[len(copied) :]
        storage.deformations.give_back(starts, 4 * (starts >= 0))


@contextmanager
def copied_items(world: World, rows: Ints, ids: Ints, scenarios: Ints) -> Iterator[DrawItems]:
    """Copies of the server's instances, with these ids, in these scenarios of the new table."""
    storage = world.expander.storage
    instances = Instances(Changes(), storage.deformations)
    instances.reserve(len(rows))
    instances.copy_rows(storage.instances, rows)
    instances.id[: len(rows)] = ids
    instances.has_remainders, instances.has_colors = storage.instances.has_remainders, storage.instances.has_colors
    items = DrawItems(world.expander, instances)
    try:
        if len(rows):
            items.add(np.arange(len(rows)), scenarios)
            items.compact_if_due()
        yield items
    finally:
        items.discard()


def _store(instances: Instances, rows: slice, part: InstanceArrays) -> None:
    instances.base[rows], instances.material[rows] = part.bases, part.materials
    instances.place(rows, part.transforms)
    if part.colors is not None:
        instances.color[rows], instances.has_colors = part.colors, True
    if part.numbers is not None:
        instances.copy[rows] = part.numbers
    if part.user_matrices is not None:
        instances.set_user_matrices(np.arange(rows.start, rows.stop), part.user_matrices)
