"""Ground truth for datasets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ....core.camera import Camera
from ....core.camera_poses import as_cameras
from .base import Calls

if TYPE_CHECKING:
    from ..world.snapshots import Snapshot


class LabelCalls(Calls):
    def scenario_get_snapshot(
        self, scenario: ArrayLike, cameras: Camera | Sequence[Camera] | None = None
    ) -> "Snapshot":
        """Note where all is in a scenario, or in each of a list, for the `flow` output of later renders.

        `cameras` is one for all their views, or one for each. Without any, each view's flow leads to its own camera.
        """
        from ..world.snapshots import Snapshot

        rows = np.unique(
            self._storage.scenarios.rows([scenario] if isinstance(scenario, int | np.integer) else scenario)
        )
        views = None if cameras is None else as_cameras(cameras, None)
        return Snapshot(self._renderer.update(rows), rows, views)
