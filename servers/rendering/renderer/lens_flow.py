"""Flow where either camera has a lens. The device gives each point's motion, and `Camera.project` its pixel."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ....core.arrays import F64, Array, Ints
from ....core.camera import Camera
from ....core.camera_poses import CameraPoses
from ....core.checks import require_type
from ....core.lenses import lens_of
from ..device.resources import Size, Texture
from ..graph.slots import Slot
from ..passes.geometry import DEPTH
from ..passes.labels import FLOW, MOTION
from ..world.cameras import CameraArray
from ..world.lens_faces import LensView, pixel_rays
from ..world.snapshots import Snapshot, earlier_cameras


def flow_through_lenses(
    arrays: dict[Slot[Texture], Array], cameras: Sequence[Camera], snapshot: Snapshot
) -> Callable[[], None] | None:
    """If there is a lens, put other outputs in the place of FLOW, and return what then makes flow of those."""
    require_type(snapshot, Snapshot, "flow_to")
    if not (cameras and (_has_lens(earlier := earlier_cameras(snapshot, cameras)) or _has_lens(cameras))):
        return None
    flow = arrays.pop(FLOW)
    depths = arrays.setdefault(DEPTH, np.empty((*flow.shape[:3], 1), np.float32))
    motions = arrays[MOTION] = np.empty((*flow.shape[:3], 4), np.float32)
    return partial(_project, depths, motions, cameras, earlier, flow)


def _has_lens(cameras: Sequence[Camera]) -> bool:
    return any(map(lens_of, [cameras.lens] if isinstance(cameras, CameraPoses) else cameras))


def _project(depths: Array, motions: Array, cameras: Sequence[Camera], earlier: Sequence[Camera], flow: Array) -> None:
    """Fill (N, H, W, 2). Each point starts on its pixel's own ray, so what has not moved has no flow, even at edges."""
    flow[...], size = 0, (flow.shape[2], flow.shape[1])
    for view, (now, then) in enumerate(zip(cameras, earlier, strict=True)):
        rows, columns = np.nonzero(motions[view, :, :, 3])
        motion, pixels = np.asarray(motions[view, rows, columns], np.float64), np.column_stack((columns, rows))
        points = _about_camera(now, pixels, depths[view, rows, columns, 0], size) + motion[:, :3]
        places, earlier_depths = then.project(points + then.position, size)
        places[(motion[:, 3] < 0) | ((earlier_depths <= 0) & (then.height is None))] = np.nan
        flow[view, rows, columns] = places - pixels


def _about_camera(camera: Camera, pixels: Ints, depths: Array, size: Size) -> F64:
    """As `Camera.unproject`, but a lens's rays are not solved for again."""
    if not lens_of(camera):
        return camera.unproject(pixels, depths, size) - camera.position
    rays = pixel_rays(LensView.of(CameraArray.of([camera], size), size))[pixels[:, 1], pixels[:, 0], :3]
    return rays @ camera.world_to_camera[:3, :3] * np.asarray(depths, np.float64)[:, None]
