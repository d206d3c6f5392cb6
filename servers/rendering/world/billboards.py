"""Turning items to face their cameras. It is done to the transforms, so every shader and output follows."""

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ..materials.traits import Needs
from .cameras import CameraArray


def facing_axes(cameras: CameraArray, views: Ints | slice, origins: F32 | F64) -> F64:
    """The `axes` for items whose origins are so placed about their cameras.

    The faces of a cube must agree where they meet, so there items turn to the eye, and not to a picture's plane.
    """
    axes = cameras.axes[views]
    if cameras.ups is None:
        return axes
    ups = cameras.ups[views]
    back = -origins / np.maximum(np.linalg.norm(origins, axis=1, keepdims=True), 1e-30)
    right = np.cross(ups, back)
    length = np.linalg.norm(right, axis=1, keepdims=True)
    right = np.where(length > 1e-6, right / np.maximum(length, 1e-6), axes[:, 0])
    return np.stack((right, np.cross(back, right), back), axis=1, dtype=np.float64)


def face_cameras(transforms: F32, needs: Ints, mirrored: Bools, axes: F64) -> None:
    """Turn the billboards among (N, 4, 4) transforms, in place. They keep their scales.

    `axes` has the right, up and back of each one's camera as rows, or those of one camera for all.
    """
    turning = needs & Needs.BILLBOARD != 0
    if not turning.any():
        return
    chosen = slice(None) if turning.all() else np.flatnonzero(turning)
    linear, frames = transforms[chosen, :3, :3], axes.astype(np.float32)[chosen if len(axes) > 1 else slice(None)]
    scales = _scales(linear)
    if (upright := needs[chosen] & Needs.UPRIGHT != 0).any():
        frames = np.where(upright[:, None, None], _about(linear[..., 1], scales[:, 1:2], frames), frames)
    scales[np.flatnonzero(mirrored[chosen]), 0] *= -1  # the winding was chosen for that
    for row, column in np.ndindex(3, 3):  # several times quicker than one call on arrays that are three wide
        transforms[chosen, row, column] = frames[:, column, row] * scales[:, column]


def swept_halves(transforms: F32, boxes: F32) -> F32:
    """The half sizes of boxes about the origins, in the items' own spaces, that hold theirs however they turn."""
    scales, corners = _scales(transforms[:, :3, :3]), abs(boxes[:, 0]) + boxes[:, 1]
    reach = np.sqrt(np.einsum("na,na->n", scales * corners, scales * corners))[:, None]
    return reach / np.maximum(scales, np.float32(1e-30) + 1e-9 * reach)


def _scales(linear: F32) -> F32:
    return np.sqrt(np.einsum("nij,nij->nj", linear, linear))


def _about(columns: F32, lengths: F32, cameras: F32) -> F32:
    up = columns / np.maximum(lengths, 1e-30)
    right = np.cross(up, cameras[:, 2])
    length = np.linalg.norm(right, axis=1, keepdims=True)
    right = np.where(length > 1e-4, right / np.maximum(length, 1e-4), cameras[:, 0])  # or it is seen from above
    return np.stack((right, up, np.cross(right, up)), axis=1, dtype=np.float32)
