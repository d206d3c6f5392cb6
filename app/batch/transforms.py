"""`transforms.json`, as NeRF tools read and write it.

Its cameras look down -Z with +Y up, like ours. Its pixel centres lie at halves, where OpenCV's lie at integers.
"""

import json
import logging
import math
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...core.camera import Camera
from ...core.checks import as_number
from ...core.errors import AssetError, UsageError
from ...scene.files import read_file
from .views import Listed, View

FILE_NAME = "transforms.json"
FORMAT_VERSION = 1

_Size = tuple[int, int]
_PATH_KEYS = {"color": "file_path"}
_PIXELS, _ANGLE = (1e-6, 1e9), (1e-6, 3.14)
_PERSPECTIVE_MODELS = (
    "PINHOLE",
    "SIMPLE_PINHOLE",
    "OPENCV",
    "FULL_OPENCV",
    "RADIAL",
    "SIMPLE_RADIAL",
)  # COLMAP's names
_DISTORTION = ("k1", "k2", "k3", "k4", "p1", "p2")

log = logging.getLogger("vitrail")


def picture_name(view: int, output: str = "color") -> str:
    return f"{view:03}.png" if output == "color" else f"{view:03}.{output}.npy"


def write_transforms(cameras: Sequence[Camera], size: _Size, outputs: Sequence[str], ids: Mapping[int, str]) -> bytes:
    lenses = [_lens(camera, size) for camera in cameras]
    frames = [
        {
            **{_PATH_KEYS.get(output, f"{output}_file_path"): picture_name(view, output) for output in outputs},
            "transform_matrix": camera.transform.tolist(),
        }
        for view, camera in enumerate(cameras)
    ]
    if any(lens != lenses[0] for lens in lenses):  # some tools let the top level win, so it must be silent
        frames, lenses = [frame | lens for frame, lens in zip(frames, lenses, strict=True)], [{}]
    document = {"format_version": FORMAT_VERSION, "w": size[0], "h": size[1], **lenses[0], "frames": frames}
    return json.dumps(document | ({"ids": ids} if ids else {}), indent=1).encode()


def _lens(camera: Camera, size: _Size) -> dict[str, float]:
    (fl_x, _, cx), (_, fl_y, cy), _ = camera.intrinsics(size).tolist()
    angles = {"camera_angle_x": 2 * math.atan(size[0] / 2 / fl_x), "camera_angle_y": 2 * math.atan(size[1] / 2 / fl_y)}
    return angles | {"fl_x": fl_x, "fl_y": fl_y, "cx": cx + 0.5, "cy": cy + 0.5}


def read_transforms(path: Path, size: _Size | None, default_size: _Size) -> tuple[Listed, _Size]:
    """The file's views, with lenses scaled to `size`. Without that, the size is the first view's own."""
    place, views = "", []
    try:
        document = json.loads(read_file(path))
        if not isinstance(document, dict) or not isinstance(frames := document.get("frames"), list) or not frames:
            raise UsageError("it has no list 'frames'. Pass a NeRF transforms.json.")
        for number, frame in enumerate(frames):
            place = f"frames[{number}]: "
            if not isinstance(frame, dict) or "transform_matrix" not in frame:
                raise UsageError("it has no 'transform_matrix'. Add the 4 x 4 matrix from camera to world.")
            entry = ChainMap(frame, document)
            own = None
            if "w" in entry and "h" in entry:
                own = round(as_number(entry["w"], "w", (1, 1e6))), round(as_number(entry["h"], "h", (1, 1e6)))
            size = size or own or default_size
            pose = Camera.perspective(entry["transform_matrix"]).transform
            views.append(View(pose.tolist(), _intrinsics(entry, own or size, size)))
    except (ValueError, RecursionError) as error:
        raise AssetError(f"Cannot read cameras from '{path}': it is not JSON: {error}. Correct it.") from None
    except UsageError as error:
        raise AssetError(f"Cannot read cameras from '{path}': {place}{error}") from None
    if any(entry.get(key) for entry in (document, *frames) for key in _DISTORTION):
        log.warning("'%s' gives its lenses a distortion, which is not drawn. The pictures are a pinhole's.", path)
    return Listed(tuple(views)), size or default_size


def _intrinsics(entry: Mapping[str, object], own_size: _Size, size: _Size) -> list[list[float]]:
    model = "fisheye" if entry.get("is_fisheye") else entry.get("camera_model", "PINHOLE")
    if model not in _PERSPECTIVE_MODELS:
        raise UsageError(f"its camera model is {model!r}, and a batch draws only perspective views. Convert it.")
    focal = []
    for axis, side in zip("xy", own_size, strict=True):
        if (key := f"fl_{axis}") in entry:
            focal.append(as_number(entry[key], key, _PIXELS))
        elif (key := f"camera_angle_{axis}") in entry:
            focal.append(side / 2 / math.tan(as_number(entry[key], f"{key}, in radians,", _ANGLE) / 2))
    if not focal:
        raise UsageError("it has no lens. Add 'camera_angle_x' or 'fl_x'.")
    centre = [as_number(entry.get(key, side / 2), key) for key, side in zip(("cx", "cy"), own_size, strict=True)]
    scale = np.divide(size, own_size)
    (fl_x, fl_y), (cx, cy) = (scale * (focal[0], focal[-1])).tolist(), (scale * centre - 0.5).tolist()
    return [[fl_x, 0.0, cx], [0.0, fl_y, cy], [0.0, 0.0, 1.0]]
