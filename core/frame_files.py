"""A frame as a file."""

import io
import math
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from .arrays import F32, F64, Array
from .camera import Camera, opencv_poses
from .camera_poses import CameraPoses
from .checks import as_number
from .color import srgb_to_linear
from .errors import UsageError
from .extras import import_extra
from .image_files import FORMATS, encode_image, save_encoded
from .lenses import lens_of

if TYPE_CHECKING:
    from .frame import Frame

SUFFIXES = (*FORMATS, ".exr", ".npz", ".flo")
NPZ_VERSION = 1
NPZ_VERSION_WITH_LENSES = 2  # whose K alone would mislead a reader of the first

_MILLIMETRES, _MAX_16_BITS = 1000.0, 65535
_UNKNOWN_FLOW = 1e10  # in Middlebury's format, anything past 1e9
_EXR_CHANNELS = {
    "hdr": ("R", "G", "B", "A"),
    "depth": ("Z",),
    "normal": ("N.X", "N.Y", "N.Z"),
    "id": ("id",),
    "flow": ("flow.U", "flow.V"),
    "object_position": ("object_position.X", "object_position.Y", "object_position.Z"),
    "face": ("face",),
}


def save_frame(frame: "Frame", path: str | os.PathLike[str], output: str | None, scale: float | None) -> None:
    save_encoded(path, SUFFIXES, lambda suffix: _encode(frame, suffix, output, scale))


def _encode(frame: "Frame", suffix: str, output: str | None, scale: float | None) -> bytes:
    if scale is not None and (suffix, output) != (".png", "depth"):
        raise UsageError('Only depth in a .png is scaled. Leave out scale, or save a .png with output="depth".')
    if suffix == ".npz":
        return _npz(frame)
    if frame.count is not None:
        raise UsageError(f"Cannot save {frame!r} as one {suffix} file. Save each frame[i], or all of them as .npz.")
    if suffix == ".exr":
        return _exr(frame.arrays)
    if suffix == ".flo":
        flow = np.nan_to_num(frame.flow, nan=_UNKNOWN_FLOW).astype("<f4")
        return b"PIEH" + np.array(frame.size, "<i4").tobytes() + flow.tobytes()
    if (suffix, output) == (".png", "depth"):
        return _png_16(_scaled_depth(frame.depth, _MILLIMETRES if scale is None else scale))
    if (suffix, output) == (".png", "id"):
        if (most := frame.id.max()) > _MAX_16_BITS:
            raise UsageError(f"The id {most:,} does not fit in 16 bits. Set smaller ids, or save .exr or .npz.")
        return _png_16(frame.id)
    if "color" not in frame.arrays:
        raise UsageError(
            f"Cannot save {frame!r} as {suffix}, which holds only colour. "
            'Save it as .exr or .npz, or as .png with output="depth" or "id".'
        )
    return encode_image(frame.color, suffix)


def _scaled_depth(depth: F32, scale: float) -> F64:
    """Whole numbers. 0 stands for no hit, so a hit may no more round to it than overflow."""
    scale = as_number(scale, "scale", (1e-30, math.inf))
    scaled = np.rint(depth.astype(np.float64) * scale)
    if ((depth == 0) | ((scaled >= 1) & (scaled <= _MAX_16_BITS))).all():
        return scaled
    hits = depth[depth != 0]
    least, most = float(hits.min()), float(hits.max())
    advice = "Save it as .exr or .npz."
    if 0 < most / _MAX_16_BITS <= least:
        advice = f"Pass a scale between {1 / least:g} and {_MAX_16_BITS / most:g}, or save .exr or .npz."
    raise UsageError(f"Depths from {least:g} to {most:g}, times {scale:g}, do not fit in 1 to 65,535. {advice}")


def _png_16(values: Array) -> bytes:
    from PIL import Image

    Image.fromarray(values.astype(np.uint16)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _npz(frame: "Frame") -> bytes:
    arrays = {"format_version": np.array(NPZ_VERSION), **frame.arrays}
    if len(frame.cameras):
        views = 0 if frame.count is None else slice(None)
        arrays |= {name: values[views] for name, values in _camera_arrays(frame.cameras, frame.size).items()}
    if "distortion" in arrays:
        arrays["format_version"] = np.array(NPZ_VERSION_WITH_LENSES)
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)  # pyright: ignore[reportArgumentType]
    return file.getvalue()


def _camera_arrays(cameras: Sequence[Camera], size: tuple[int, int]) -> dict[str, Array]:
    if isinstance(cameras, CameraPoses):
        lenses, repeats, poses = [cameras.lens], len(cameras), cameras.poses
    else:
        lenses, repeats, poses = cameras, 1, np.array([camera.transform for camera in cameras])
    arrays = {
        "K": np.repeat([lens.intrinsics(size) for lens in lenses], repeats, axis=0),
        "world_to_camera": opencv_poses(poses),
        "orthographic": np.repeat([lens.height is not None for lens in lenses], repeats),
    }
    if any(map(lens_of, lenses)):
        most = max(4, *(len(lens.distortion) for lens in lenses))
        padded = [np.pad(np.array(lens.distortion, float), (0, most - len(lens.distortion))) for lens in lenses]
        arrays["model"] = np.repeat([lens.model for lens in lenses], repeats)
        arrays["distortion"] = np.repeat(padded, repeats, axis=0)
    return arrays


def _exr(arrays: Mapping[str, Array]) -> bytes:
    library = import_extra("OpenEXR", extra="exr", purpose="Saving an EXR file")
    if "color" in arrays and "hdr" not in arrays:
        light = arrays["color"].astype(np.float32) / 255
        light[..., :3] = srgb_to_linear(light[..., :3]) * (light[..., 3:] if light.shape[2] == 4 else 1)
        arrays = {**arrays, "hdr": light}
    if "face" in arrays:  # EXR has no signed integers
        arrays = {**arrays, "face": arrays["face"].astype(np.uint32)}
    channels = {
        channel: np.ascontiguousarray(values)
        for name in _EXR_CHANNELS.keys() & arrays.keys()
        for channel, values in zip(_EXR_CHANNELS[name], np.atleast_3d(arrays[name]).transpose(2, 0, 1), strict=False)
    }
    file = io.BytesIO()
    library.File({"compression": library.ZIP_COMPRESSION}, channels).write(file)
    return file.getvalue()
