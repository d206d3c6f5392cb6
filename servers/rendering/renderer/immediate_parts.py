"""The parts of immediate scenes. A program draws the same meshes again and again, mostly with other transforms, so a
part's table and commands are kept until a frame does without them. Drawing it again is then a frame of mere motion.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import numpy as np

from ....core.arrays import Floats
from ..graph.context import RenderContext
from ..graph.resources import ResourcePool
from ..storage.changes import Change
from ..world.bins import NOTHING, Bin
from ..world.items import DrawItems
from ..world.transient import InstanceArrays, transient_items
from ..world.world import World
from .retained import RetainedFrame

Adapt = Callable[[Bin], Bin]  # hashable

_MOST_KEPT = 1024
_NO_SCENARIO = np.zeros(1, np.int64)


class Part:
    """A table whose first instances are a part's meshes. It has let go of its bins, which may be evicted."""

    def __init__(self, items: DrawItems, frame: RetainedFrame, transforms: Floats, restyles: int) -> None:
        self.items, self.frame, self._transforms, self._restyles = items, frame, transforms, restyles
        numbers = set(items.bin[: items.size].tolist()) - {NOTHING}
        self._bins = [(number, items.bins.by_number[number]) for number in numbers]

    @property
    def has_its_bins(self) -> bool:
        return all(self.items.bins.by_number.get(number) is bin for number, bin in self._bins)

    def update(self, transforms: Floats, restyles: int) -> None:
        items = self.items
        if restyles != self._restyles:
            items.restyle(np.arange(len(items.instances.base)))
        if not np.array_equal(transforms, self._transforms):
            items.instances.place(slice(len(transforms)), transforms)
            items.move(np.arange(len(transforms)))
        self._transforms, self._restyles = transforms, restyles


class Parts:
    """Those of one viewport."""

    def __init__(self, context: RenderContext, world: World) -> None:
        self._context, self._world = context, world
        self._kept: dict[Hashable, Part] = {}
        self._used: set[Hashable] = set()
        self._resources: object = None  # how many changes to them have outdated all tables

    @contextmanager
    def drawing(
        self, scenario: int, meshes: InstanceArrays, lights: InstanceArrays, adapt: Adapt | None, pool: ResourcePool
    ) -> Iterator[Part]:
        """With the instances of a scenario's row, if that is not 0."""
        self._world.update(_NO_SCENARIO)
        counts = self._context.storage.changes.resource_counts
        if self._resources != (resources := (counts[Change.REPLACED], counts[Change.RESHAPED])):
            self._kept, self._used, self._resources = {}, set(), resources
        can_be_kept, restyles = not scenario and meshes.user_matrices is None, counts[Change.RESTYLED]
        key = (_all_but_transforms(meshes, lights), adapt, pool) if can_be_kept else None
        if (part := self._kept.pop(key, None)) and part.has_its_bins:
            part.update(meshes.transforms, restyles)
            yield part
        else:
            with transient_items(self._world, scenario, (meshes, lights), adapt) as items:
                part = Part(items, RetainedFrame(self._context, pool), meshes.transforms, restyles)
                yield part
        if key and len(self._kept) < _MOST_KEPT:
            self._kept[key] = part
            self._used.add(key)

    def end_frame(self) -> None:
        self._kept, self._used = {key: part for key, part in self._kept.items() if key in self._used}, set()


def _all_but_transforms(meshes: InstanceArrays, lights: InstanceArrays) -> Hashable:
    columns = meshes.bases, meshes.materials, meshes.colors, meshes.numbers, lights.bases, lights.transforms
    return tuple([None if column is None else column.tobytes() for column in columns])
