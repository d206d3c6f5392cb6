"""A camera as the Python that makes it."""

import math
from collections.abc import Iterable

from ...core.camera import Camera
from ...core.lenses import lens_of


def camera_source(camera: Camera, distance: float) -> str:
    """`distance` is that of what it looks at. Numbers keep a millionth of it."""
    places = 6 - math.floor(math.log10(distance))
    near, far = (f"{plane:.4g}" if math.isfinite(plane) else 'float("inf")' for plane in (camera.near, camera.far))
    is_plain = camera.aspect is None and not (any(camera.shift) or camera.flip_y or lens_of(camera))
    if camera.fov_y is not None and is_plain:
        eye, up, back = camera.position, camera.transform[:3, 1], camera.transform[:3, 2]
        level = abs(camera.transform[1, 0]) < 1e-9 and up[1] > 1e-3
        words = [f"eye={_vector(eye, places)}", f"target={_vector(eye - distance * back, places)}"]
        words += [f"up={_vector(up, 6)}"] * (not level) + [f"fov_y={camera.fov_y:.7g}"]
        return f"vitrail.Camera.look_at({', '.join(words)}, near={near}, far={far})"
    words = [f"transform=[{', '.join(_vector(row, max(places, 6)) for row in camera.transform)}]"]
    lens = {name: getattr(camera, name) for name in ("fov_y", "height", "aspect", "size")}
    words += [f"{name}={value}" for name, value in lens.items() if value is not None]
    words += [f"shift={camera.shift}"] * any(camera.shift) + ["flip_y=True"] * camera.flip_y
    if lens_of(camera):
        words += [f"model={camera.model!r}", f"distortion={camera.distortion}", f"skew={camera.skew}"]
    return f"vitrail.Camera({', '.join(words)}, near={near}, far={far})"


def _vector(values: Iterable[float], places: int) -> str:
    return f"({', '.join(f'{round(float(value), places) + 0.0:.15g}' for value in values)})"
