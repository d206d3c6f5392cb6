"""Scenarios, and the cameras that look at them."""

import numpy as np

from ....core.arrays import Ints
from ....core.camera import Camera
from ....core.dataclass import dataclass
from ....core.rid import Kind, Table
from .changes import Change, Changes
from .instances import ALL_LAYERS


@dataclass(slots=True, eq=False)
class CameraState:
    """What a camera's RID stands for."""

    camera: Camera
    cull_mask: int = ALL_LAYERS
    environment: int = 0
    cull_objects: bool = True
    cull_lights: bool = True


class Scenarios(Table):
    """Row 0 is the empty scenario, which a viewport without one shows."""

    def __init__(self, changes: Changes) -> None:
        super().__init__(Kind.SCENARIO)
        self._changes = changes
        self.environment = self.column("environment", np.int64, 0)  # a row of `Environments`
        self.first_id = self.column("first_id", np.uint32, 1)  # of the instances that are given none
        self.pinned = self.column("pinned", np.int64, 0)  # the needs that it had when it was precompiled
        self.any_pinned = False
        self.allocate(1)

    def __len__(self) -> int:
        return super().__len__() - 1

    def free(self, rows: Ints) -> None:
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
        self.release(rows)
