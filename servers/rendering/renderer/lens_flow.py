"""Flow where either camera has a lens. The device gives a point's earlier place, and `Camera.project` its pixel."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ....core.arrays import Array
from ....core.camera import Camera
from ....core.camera_poses import CameraPoses
from ....core.checks import require_type
from ....core.lenses import lens_of
from ..device.resources import Texture
from ..graph.slots import Slot
from ..passes.labels import EARLIER_POSITION, FLOW
from ..world.snapshots import Snapshot, earlier_cameras


def flow_through_lenses(
    arrays: dict[Slot[Texture], Array], cameras: Sequence[Camera], snapshot: Snapshot
) -> Callable[[], None] | None:
    """If there is a lens, put another output in the place of FLOW, and return what then makes flow of that."""
    require_type(snapshot, Snapshot, "flow_to")
    if not (cameras and (_has_lens(earlier := earlier_cameras(snapshot, cameras)) or _has_lens(cameras))):
        return None
    flow = arrays.pop(FLOW)
    positions = arrays[EARLIER_POSITION] = np.empty((*flow.shape[:3], 4), np.float32)
    return partial(_project, positions, earlier, flow)


def _has_lens(cameras: Sequence[Camera]) -> bool:
    return any(map(lens_of, [cameras.lens] if isinstance(cameras, CameraPoses) else cameras))


def _project(positions: Array, earlier: Sequence[Camera], flow: Array) -> None:
    """Fill (N, H, W, 2) from the (N, H, W, 4) values of `EARLIER_POSITION`."""
    flow[...], size = 0, (flow.shape[2], flow.shape[1])
    for view, camera in enumerate(earlier):
        rows, columns = np.nonzero(positions[view, :, :, 3])
        points = positions[view, rows, columns]
        pixels, depths = camera.project(points[:, :3] + camera.position, size)
        pixels[(points[:, 3] < 0) | ((depths <= 0) & (camera.height is None))] = np.nan
        flow[view, rows, columns] = pixels - np.column_stack((columns, rows))
