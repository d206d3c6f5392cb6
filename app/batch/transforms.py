"""`transforms.json`, as NeRF tools read and write it.

Its cameras look down -Z with +Y up, like ours. Its pixel centres lie at halves, where OpenCV's lie at integers.
"""

import json
import math
import os
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ...core.camera import Camera
from ...core.checks import as_number
from ...core.errors import AssetError, UsageError
from ...core.frame import as_picture_size
from ...scene.files import read_file
from .lenses import named_lens, read_lens
from .views import MAX_VIEWS, DistortedView, Listed, Sizes, View

FORMAT_VERSION = 2

_Size = tuple[int, int]
_Entry = ChainMap[str, object]  # a frame, over the top level
_PIXELS, _ANGLE = (1e-6, 1e9), (1e-6, 3.14)


# Writing


def write_transforms(
    cameras: Sequence[Camera], sizes: Sizes, paths: Sequence[Mapping[str, str]], facts: Mapping[str, object]
) -> bytes:
    """`paths` go into each frame, and `facts` into the top level."""
    frames = [
        {**own, "transform_matrix": camera.transform.tolist()} for own, camera in zip(paths, cameras, strict=True)
    ]
    document: dict[str, object] = {"format_version": FORMAT_VERSION}
    lenses = [_lens(camera, size) for camera, size in zip(cameras, sizes, strict=True)]
    models, coefficients = zip(*map(_distortion, cameras), strict=True)
    if {"camera_model": "OPENCV"} in models:  # nerfstudio reads one model for all, and this one holds pinholes too
        models = [model or {"camera_model": "OPENCV"} for model in models]
    for values in ([{"w": width, "h": height} for width, height in sizes], models, lenses, coefficients):
        if all(value == values[0] for value in values):
            document |= values[0]
        else:  # nerfstudio lets the top level win, so it must be silent
            frames = [frame | value for frame, value in zip(frames, values, strict=True)]
    return json.dumps({**document, "frames": frames, **facts}, indent=1).encode()


def write_blender_transforms(cameras_by_picture: Mapping[str, Camera], size: _Size) -> bytes:
    """The original NeRF's form: one lens, and pictures named without their `.png`."""
    frames = [
        {"file_path": f"./{picture.removesuffix('.png')}", "transform_matrix": camera.transform.tolist()}
        for picture, camera in cameras_by_picture.items()
    ]
    angle = _lens(next(iter(cameras_by_picture.values())), size)["camera_angle_x"]
    return json.dumps({"format_version": FORMAT_VERSION, "camera_angle_x": angle, "frames": frames}, indent=1).encode()


def _lens(camera: Camera, size: _Size) -> dict[str, float]:
    if camera.model == "equirectangular":  # nerfstudio's focal lengths are for half a turn
        return {"fl_x": size[0] / 2, "fl_y": size[1], "cx": size[0] / 2, "cy": size[1] / 2}
    (fl_x, _, cx), (_, fl_y, cy), _ = camera.intrinsics(size).tolist()
    angles = {"camera_angle_x": 2 * math.atan(size[0] / 2 / fl_x), "camera_angle_y": 2 * math.atan(size[1] / 2 / fl_y)}
    return angles | {"fl_x": fl_x, "fl_y": fl_y, "cx": cx + 0.5, "cy": cy + 0.5}


def _distortion(camera: Camera) -> tuple[dict[str, object], dict[str, float]]:
    """The keys that name its model, for nerfstudio and for instant-ngp, and its coefficients."""
    name, values = named_lens(camera)
    if name == "FULL_OPENCV" and not (values["k4"] or values["k5"] or values["k6"]):  # nerfstudio's OPENCV has a k3
        name, values = "OPENCV", dict(list(values.items())[:5])
    flags = {"OPENCV_FISHEYE": {"is_fisheye": True}, "EQUIRECTANGULAR": {"latlong": True}}.get(name, {})
    return {} if name == "PINHOLE" else {"camera_model": name, **flags}, values


# Reading


def read_transforms(path: Path, size: _Size | None, default_size: _Size) -> tuple[Listed, tuple[_Size, ...]]:
    """The file's views and their sizes: `size`, to which the lenses are scaled, or without that each view's own."""
    place, views, sizes = "", [], []
    try:
        document = json.loads(read_file(path))
        if not isinstance(document, dict) or not isinstance(frames := document.get("frames"), list) or not frames:
            raise UsageError("it has no list 'frames'. Pass a NeRF transforms.json.")
        if len(frames) > MAX_VIEWS:
            raise UsageError(f"its {len(frames):,} frames are past the limit of {MAX_VIEWS:,}. Split it.")
        for number, frame in enumerate(frames):
            place = f"frames[{number}]: "
            if not isinstance(frame, dict) or "transform_matrix" not in frame:
                raise UsageError("it has no 'transform_matrix'. Add the 4 x 4 matrix from camera to world.")
            entry = ChainMap(frame, document)
            own = _own_size(entry, path.parent, size) or size or default_size
            sizes.append(size or as_picture_size(own))
            pose = Camera.perspective(frame["transform_matrix"]).transform
            lens = read_lens(entry)
            if lens and lens.model == "equirectangular":
                intrinsics = Camera.equirectangular(pose, sizes[-1]).intrinsics().tolist()
            else:
                intrinsics = _intrinsics(entry, own, sizes[-1])
            views.append(DistortedView(pose.tolist(), intrinsics, lens) if lens else View(pose.tolist(), intrinsics))
    except (ValueError, RecursionError) as error:
        raise AssetError(f"Cannot read cameras from '{path}': it is not JSON: {error}. Correct it.") from None
    except UsageError as error:
        raise AssetError(f"Cannot read cameras from '{path}': {place}{error}") from None
    return Listed(tuple(views)), tuple(sizes)


def _own_size(entry: _Entry, folder: Path, size: _Size | None) -> _Size | None:
    """The original NeRF's files state none: it is that of the frame's picture, whose name lacks its `.png`."""
    if "w" in entry and "h" in entry:
        return round(as_number(entry["w"], "w", (1, 1e6))), round(as_number(entry["h"], "h", (1, 1e6)))
    if size and not entry.keys() & {"fl_x", "fl_y", "cx", "cy"}:  # angles hold at any size
        return None
    if not isinstance(name := entry.get("file_path"), str):
        if not size and entry.keys() & {"w", "h"}:
            raise UsageError("it has only one of 'w' and 'h'. Add the other.")
        return None
    relative = name.replace("\\", "/")
    for picture in (folder / f"{relative}{suffix}" for suffix in ("", ".png", ".jpg")):
        if not relative.startswith("//") and os.path.isfile(picture):  # on Windows, a look at //host connects to it
            try:
                with Image.open(picture) as image:
                    return image.size
            except (OSError, ValueError, Image.DecompressionBombError):
                raise UsageError(f"the size of '{picture}' cannot be read. Add 'w' and 'h'.") from None
    if size:
        return None
    raise UsageError(
        f"it has no 'w' and 'h', and its picture {name!r} is not there to give the size. "
        "Add them, or pass --resolution (size=)."
    )


def _intrinsics(entry: _Entry, own_size: _Size, size: _Size) -> list[list[float]]:
    focal = []
    for axis, side in zip("xy", own_size, strict=True):
        length, angle = f"fl_{axis}", f"camera_angle_{axis}"
        lens = next((level for level in entry.maps if length in level or angle in level), {})
        if length in lens:
            focal.append(as_number(lens[length], length, _PIXELS))
        elif angle in lens:
            focal.append(side / 2 / math.tan(as_number(lens[angle], f"{angle}, in radians,", _ANGLE) / 2))
    if not focal:
        raise UsageError("it has no lens. Add 'camera_angle_x' or 'fl_x'.")
    centre = [as_number(entry.get(key, side / 2), key) for key, side in zip(("cx", "cy"), own_size, strict=True)]
    scale = np.divide(size, own_size)
    (fl_x, fl_y), (cx, cy) = (scale * (focal[0], focal[-1])).tolist(), (scale * centre - 0.5).tolist()
    return [[fl_x, 0.0, cx], [0.0, fl_y, cy], [0.0, 0.0, 1.0]]
