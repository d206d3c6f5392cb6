"""Lenses by COLMAP's names for their models, which `transforms.json` uses too."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...core.camera import Camera
from ...core.checks import as_floats, as_number
from ...core.errors import UsageError
from ...core.lenses import COEFFICIENTS, CameraModel, lens_of

_MODELS: dict[str, CameraModel] = {
    **dict.fromkeys(("PINHOLE", "SIMPLE_PINHOLE", "OPENCV", "FULL_OPENCV", "RADIAL", "SIMPLE_RADIAL"), "opencv"),
    **dict.fromkeys(("OPENCV_FISHEYE", "RADIAL_FISHEYE", "SIMPLE_RADIAL_FISHEYE"), "fisheye"),
    "EQUIRECTANGULAR": "equirectangular",
}
_KEYS = COEFFICIENTS["opencv"][:8]
_LISTED = "k1", "k2", "k3", "k4", "p1", "p2"  # in nerfstudio's `distortion_params`


class Lens(NamedTuple):
    """The keywords of a camera that is no pinhole."""

    model: CameraModel
    distortion: tuple[float, ...]


def read_lens(entry: Mapping[str, object]) -> Lens | None:
    """From a frame of `transforms.json`, over its top level. None for a pinhole."""
    name = entry.get("camera_model", "PINHOLE")
    if entry.get("equirectangular"):  # instant-ngp's flags follow
        raise UsageError("its 'equirectangular' is instant-ngp's equal-area map, which is not drawn. Use 'latlong'.")
    if not isinstance(name, str) or name not in _MODELS:
        raise UsageError(f"its camera model is {name!r}. Convert it to one of {', '.join(_MODELS)}.")
    model = "equirectangular" if entry.get("latlong") else "fisheye" if entry.get("is_fisheye") else _MODELS[name]
    if (listed := entry.get("distortion_params")) is not None:
        given = dict(
            zip(_LISTED, as_floats(listed, (6,), "'distortion_params'", scalar=np.float64).tolist(), strict=True)
        )
    else:
        given = {key: as_number(entry[key], f"'{key}'") for key in _KEYS if entry.get(key) is not None}
    given = {key: value for key, value in given.items() if value}
    if foreign := [key for key in given if key not in COEFFICIENTS[model]]:
        raise UsageError(f"'{foreign[0]}' is {given[foreign[0]]}, and the model {model} has none. Remove it.")
    if model == "opencv" and "k4" in given and name != "FULL_OPENCV" and not given.keys() & {"k5", "k6"}:
        raise UsageError(
            f"'k4' is {given['k4']}, which OpenCV divides by and nerfstudio multiplies by. For OpenCV's, set "
            "'camera_model' to FULL_OPENCV; for a fisheye's, to OPENCV_FISHEYE."
        )
    if model == "opencv" and not given:
        return None
    return Lens(model, tuple(given.get(key, 0.0) for key in COEFFICIENTS[model][:8]))


def named_lens(camera: Camera) -> tuple[str, dict[str, float]]:
    """The simplest model that holds a camera's lens, and its coefficients in COLMAP's order."""
    if not (lens := lens_of(camera)):
        return "PINHOLE", {}
    values = dict(zip(COEFFICIENTS[lens.model][:8], lens.coefficients, strict=False))
    if lens.model != "opencv":
        return "OPENCV_FISHEYE" if lens.model == "fisheye" else "EQUIRECTANGULAR", values
    if any(lens.coefficients[4:]):
        return "FULL_OPENCV", values
    return "OPENCV", {key: values[key] for key in _KEYS[:4]}
