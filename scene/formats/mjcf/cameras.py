"""MuJoCo's cameras. They look down -Z with +Y up, as ours do."""

import math

import numpy as np

from ....core.camera import FAR, Camera
from ...model import Lens
from .compiled import MjModel

_ORTHOGRAPHIC, _FISHEYE = 1, 2  # of `mjtProjection`
_USUAL_SIZE = (640, 480)


def lens_of(model: MjModel, index: int) -> Lens:
    """It has no far plane, where MuJoCo's own picture ends short of what its rays hit."""
    near, fov_y = _near(model), float(model.cam_fovy[index])
    # Early versions of MuJoCo 3 have only a flag, and no distortion.
    projection = (model.cam_projection if hasattr(model, "cam_projection") else model.cam_orthographic)[index]
    distortion = model.cam_distortion[index] if hasattr(model, "cam_distortion") else np.zeros(8)
    if projection == _ORTHOGRAPHIC:
        return Lens(None, fov_y, near, FAR)
    sensor, size = model.cam_sensorsize[index], model.cam_resolution[index]
    if not (sensor.all() or distortion.any() or projection == _FISHEYE):
        return Lens(fov_y, None, near, math.inf)
    size = np.array(size if size.min() > 1 else _USUAL_SIZE)
    focal, offset = np.full(2, size[1] / 2 / math.tan(math.radians(fov_y) / 2)), np.zeros(2)
    if sensor.all():
        focal, offset = model.cam_intrinsic[index].reshape(2, 2) * size / sensor
    (fx, fy), (cx, cy) = focal, (size - 1) / 2 - offset
    camera = Camera.from_intrinsics(
        np.array([(fx, 0, cx), (0, fy, cy), (0, 0, 1)]),
        np.eye(4),
        tuple(size.tolist()),
        near,
        distortion=distortion[:4] if projection == _FISHEYE else distortion,
        model="fisheye" if projection == _FISHEYE else "opencv",
    )
    return Lens(camera.fov_y, None, camera.near, camera.far, camera.aspect, camera)


def free_camera(model: MjModel) -> Camera:
    """The view that MuJoCo begins with."""
    view, target = model.vis.global_, model.stat.center
    azimuth, elevation = np.radians((view.azimuth, view.elevation))
    level = np.array((np.cos(azimuth), np.sin(azimuth), 0))
    forward = np.cos(elevation) * level + (0, 0, np.sin(elevation))
    up = (0, 0, np.cos(elevation)) - np.sin(elevation) * level
    pose = Camera.look_at(target - 1.5 * model.stat.extent * forward, target, up).transform
    return (Camera.orthographic if view.orthographic else Camera.perspective)(pose, view.fovy, _near(model))


def _near(model: MjModel) -> float:
    return float(model.vis.map.znear * model.stat.extent)
