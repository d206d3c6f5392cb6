"""A sparse model in COLMAP's binary files. Ids count from 1, and pixel centres lie at halves."""

import struct
from collections.abc import Sequence

import numpy as np

from ...core.camera import Camera, opencv_poses
from ...scene.model.trs import decompose
from .lenses import named_lens
from .points import Points
from .views import Sizes

_MODEL_IDS = {"PINHOLE": 1, "OPENCV": 4, "OPENCV_FISHEYE": 5, "FULL_OPENCV": 6}
_OBSERVATION = np.dtype([("pixel", "<f8", 2), ("point", "<u8")])
_POINT = np.dtype(
    [
        ("id", "<u8"),
        ("position", "<f8", 3),
        ("color", "u1", 3),
        ("error", "<f8"),
        ("track_length", "<u8"),
        ("image", "<u4"),
        ("observation", "<u4"),
    ]
)


def write_model(cameras: Sequence[Camera], sizes: Sizes, names: Sequence[str], points: Points) -> dict[str, bytes]:
    """The files by name. `points` are a `PointSampler`'s, and the track of each is the one pixel that it came from."""
    firsts = np.searchsorted(points["view"], np.arange(len(cameras) + 1))
    records, observations = np.zeros(len(points), _POINT), np.zeros(len(points), _OBSERVATION)
    records["id"] = observations["point"] = np.arange(len(points)) + 1
    records["position"], records["color"], records["track_length"] = points["position"], points["color"], 1
    records["image"], records["observation"] = points["view"] + 1, np.arange(len(points)) - firsts[points["view"]]
    observations["pixel"] = points["pixel"] + 0.5

    lens_ids: dict[bytes, int] = {}
    images = []
    poses = decompose(opencv_poses(np.array([camera.transform for camera in cameras])))
    for view, (camera, size, name, pose) in enumerate(zip(cameras, sizes, names, poses.tolist(), strict=True)):
        (fx, _, cx), (_, fy, cy), _ = camera.intrinsics(size).tolist()
        model, coefficients = named_lens(camera)
        values = fx, fy, cx + 0.5, cy + 0.5, *coefficients.values()
        lens = struct.pack(f"<iQQ{len(values)}d", _MODEL_IDS[model], *size, *values)
        lens_id = lens_ids.setdefault(lens, len(lens_ids) + 1)
        translation, (x, y, z, w), seen = pose[:3], pose[3:7], observations[firsts[view] : firsts[view + 1]]
        head = struct.pack("<I7dI", view + 1, w, x, y, z, *translation, lens_id)
        images.append(head + name.encode() + b"\0" + _counted(len(seen), seen.tobytes()))
    lenses = [struct.pack("<I", lens_id) + lens for lens, lens_id in lens_ids.items()]
    return {
        "cameras.bin": _counted(len(lenses), b"".join(lenses)),
        "images.bin": _counted(len(images), b"".join(images)),
        "points3D.bin": _counted(len(records), records.tobytes()),
    }


def _counted(count: int, content: bytes) -> bytes:
    return struct.pack("<Q", count) + content
