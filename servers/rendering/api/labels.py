"""Ground truth for datasets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ....core.camera import Camera
from ....core.camera_poses import as_cameras
from ....core.checks import as_array, as_integer, as_integers, as_number, require_type
from ....core.errors import UsageError
from ....core.frame import as_picture_size
from ....core.rid import MAX_ROWS, RIDLike
from ..device.resources import Size
from .base import Calls

if TYPE_CHECKING:
    from ....core.labels import Labels
    from ..world.snapshots import Snapshot


class LabelCalls(Calls):
    def scenario_get_snapshot(
        self, scenario: ArrayLike, cameras: Camera | Sequence[Camera] | None = None
    ) -> "Snapshot":
        """Note where all is in a scenario, or in each of a list, for the `flow` output of later renders.

        `cameras` is one for all their views, or one for each. Without any, each view's flow leads to its own camera.
        """
        from ..world.snapshots import Snapshot

        rows = np.unique(self._storage.scenarios.rows(np.atleast_1d(as_array(scenario, "scenario", "iu"))))
        views = None if cameras is None else as_cameras(cameras, None)
        return Snapshot(self._renderer.update(rows), rows, views)

    def viewport_annotate(
        self,
        viewport: RIDLike,
        instances: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        count: int | None = None,
        camera: Camera | None = None,
        size: Size | None = None,
        margin: float = 0,
    ) -> "Labels":
        """Masks and boxes of instances in what a viewport shows, as `Scene.annotate` gives them.

        `groups` has the number of the mask that each is part of; by default each has its own. An instance may be
        listed for several. `count` is that of the masks, if the last ones have no instance.
        """
        from ..renderer.annotation import Groups, annotate

        stored, rows = self._renderer.viewports[viewport], self._storage.instances.rows(instances)
        numbers = np.arange(len(rows)) if groups is None else as_integers(groups, rows.shape, "groups", 0, MAX_ROWS)
        needed = int(numbers.max(initial=-1)) + 1
        count = needed if count is None else as_integer(count, "count", needed, MAX_ROWS + 1)
        if camera is None and (attached := self._storage.cameras.get(stored.camera)):
            camera = attached.camera
        if camera is None or (size := size if size is not None else stored.size) is None:
            raise UsageError(f"{viewport!r} lacks a camera or a size. Set them, or pass camera and size.")
        require_type(camera, Camera, "camera")
        width, height = as_picture_size(size)
        margin = as_number(margin, "margin, a share of the picture,", (0, 4)) * (camera.model != "equirectangular")
        across, down = (2 * round(margin * side / 2) for side in (width, height))  # mipmaps pair the pixels up
        as_picture_size((width + 2 * across, height + 2 * down))
        return annotate(self._renderer, stored, camera, (width, height), (across, down), Groups(rows, numbers, count))
