"""Lenses that are no plain pinholes. They map rays to places on a plane, which K then turns into pixels.

Axes are OpenCV's: +X right, +Y down and +Z forward. So are the models and the order of their coefficients.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, Protocol

import numpy as np

from .arrays import F64
from .checks import as_array, as_floats
from .errors import UsageError

CameraModel = Literal["opencv", "fisheye", "equirectangular"]

COEFFICIENTS: dict[CameraModel, tuple[str, ...]] = {
    "opencv": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "tau_x", "tau_y"),
    "fisheye": ("k1", "k2", "k3", "k4"),
    "equirectangular": (),
}
_COUNTS: dict[CameraModel, tuple[int, ...]] = {"opencv": (4, 5, 8, 12, 14), "fisheye": (4,), "equirectangular": ()}
_LARGEST_COEFFICIENT = 1e9
_NEWTON_STEPS, _TOLERANCE = 20, 1e-11
_PROFILE_SAMPLES = 4096
_GAP_WIDTHS = np.geomspace(1e-6, 0.08, 256)  # to each side of a pole, as shares of its squared radius


class _HasLens(Protocol):
    @property
    def model(self) -> CameraModel: ...
    @property
    def distortion(self) -> tuple[float, ...]: ...
    @property
    def skew(self) -> float: ...


class LensModel(NamedTuple):
    """A camera's model, all its coefficients, and its skew."""

    model: CameraModel
    coefficients: tuple[float, ...]
    skew: float

    @property
    def widest_angle(self) -> float:
        """From the axis, in radians. Past it the polynomial turns back, and would show a second picture."""
        return math.pi if self.model == "equirectangular" else float(_profile(self)[0][-1])

    def depths(self, points: F64) -> F64:
        """Along the axis, or from the eye for a model that can see sideways."""
        return points[..., 2] if self.model == "opencv" else np.linalg.norm(points, axis=-1)

    def project(self, points: F64) -> F64:
        """(..., 2) places of (..., 3) points. NaN for those past the widest angle."""
        x, y, z = np.moveaxis(points, -1, 0)
        with np.errstate(all="ignore"):
            if self.model == "equirectangular":
                x, y = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
            else:
                radius = np.hypot(x, y)
                angle = np.arctan2(radius, z)
                if self.model == "fisheye":
                    scale = _radial(self, angle) / np.where(radius > 0, radius, 1)
                    x, y = np.where((radius == 0) & (z < 0), 1, x) * scale, y * scale
                else:
                    x, y = _homography(_tilt(self), *_distorted(self, x / z, y / z))
                x, y = (np.where(angle <= self.widest_angle, each, np.nan) for each in (x, y))
        return np.stack((x + self.skew * y, y), axis=-1)

    def rays(self, places: F64) -> F64:
        """The (..., 3) points at a depth of 1 that show at (..., 2) places. NaN where none does."""
        y = places[..., 1].ravel()
        x = places[..., 0].ravel() - self.skew * y
        with np.errstate(all="ignore"):
            if self.model == "equirectangular":
                rays = np.cos(y) * np.sin(x), np.sin(y), np.cos(y) * np.cos(x)
            elif self.model == "fisheye":
                radius = np.hypot(x, y)
                angle = _fisheye_angles(self, radius)
                scale = np.sin(angle) / np.where(radius > 0, radius, 1)
                rays = x * scale, y * scale, np.cos(angle)
            else:
                x, y = _undistorted(self, *_homography(np.asarray(np.linalg.inv(_tilt(self)), np.float64), x, y))
                rays = x, y, 1 + 0 * x
        return np.stack(rays, axis=-1).reshape(*places.shape[:-1], 3)


def lens_of(camera: _HasLens) -> LensModel | None:
    """None for a plain pinhole, or parallel rays."""
    model, given = camera.model, camera.distortion
    if model == "opencv" and not camera.skew and not any(given):
        return None
    return LensModel(model, given + (0.0,) * (len(COEFFICIENTS[model]) - len(given)), camera.skew)


def as_distortion(value: object, model: CameraModel) -> tuple[float, ...]:
    """A row or a column of coefficients, as OpenCV's calibrations give them."""
    array = as_array(() if value is None else value, "distortion")
    if array.size and (array.size not in _COUNTS[model] or array.size not in array.shape):
        counts, names = " or ".join(map(str, _COUNTS[model])), ", ".join(COEFFICIENTS[model])
        advice = f"Pass {counts} numbers, from {names}" if names else "Leave it out"
        raise UsageError(f"distortion has shape {array.shape}, which the model {model!r} does not take. {advice}.")
    limits = -_LARGEST_COEFFICIENT, _LARGEST_COEFFICIENT
    coefficients = tuple(as_floats(array.ravel(), (None,), "distortion", limits, np.float64).tolist())
    if any(abs(angle) > 1 for angle in coefficients[12:]):
        raise UsageError(f"distortion tilts the sensor by {coefficients[12:]}. Pass radians from -1 to 1.")
    return coefficients


def _radial(lens: LensModel, angles: F64) -> F64:
    """How far from the centre the radial terms alone put rays at these angles."""
    if lens.model == "fisheye":
        return angles * _polynomial((1, *lens.coefficients), angles**2)
    radii = np.tan(angles)
    return radii * _radial_factor(lens).at(radii**2)


class _RadialFactor(NamedTuple):
    """A ratio of polynomials in the squared radius, but for a straight line across each of some gaps."""

    above: tuple[float, ...]
    below: tuple[float, ...]
    gaps: tuple[tuple[F64, F64], ...] = ()  # both ends of each, and the ratio there

    def at(self, r2: F64) -> F64:
        factor = _polynomial(self.above, r2) / _polynomial(self.below, r2)
        for ends, values in self.gaps:
            factor = np.where((r2 > ends[0]) & (r2 < ends[1]), np.interp(r2, ends, values), factor)
        return factor

    def slope(self, r2: F64, factor: F64) -> F64:
        slope = (_slope(self.above, r2) - factor * _slope(self.below, r2)) / _polynomial(self.below, r2)
        for ends, values in self.gaps:
            slope = np.where((r2 > ends[0]) & (r2 < ends[1]), np.diff(values) / np.diff(ends), slope)
        return slope


@lru_cache(maxsize=64)
def _radial_factor(lens: LensModel) -> _RadialFactor:
    """Calibrating the rational model often leaves a pole that a zero all but cancels. On either side of that ring the
    lens is sound, so it gets the narrowest gap across which the radius goes on rising at much the same rate.
    """
    k1, k2, _, _, k3, k4, k5, k6 = lens.coefficients[:8]
    exact, gaps = _RadialFactor((1, k1, k2, k3), (1, k4, k5, k6) if k4 or k5 or k6 else (1,)), []
    with np.errstate(all="ignore"):
        inverses = np.roots(exact.below)  # of the poles, since the constant comes first
        for pole in 1 / inverses.real[(inverses.imag == 0) & (inverses.real > 0)]:
            ends = pole * (1 + np.outer((-1, 1), _GAP_WIDTHS))
            values, radii = exact.at(ends), np.sqrt(ends)
            across = np.diff(radii * values, axis=0) / np.diff(radii, axis=0)
            rates = np.vstack((values + 2 * ends * exact.slope(ends, values), across))
            for narrowest in np.flatnonzero(rates.min(axis=0) > rates.max(axis=0) / 3)[:1]:
                gaps.append((ends[:, narrowest], values[:, narrowest]))
    return exact._replace(gaps=tuple(gaps))


def _polynomial(coefficients: Sequence[float], x: F64) -> F64:
    """The constant comes first."""
    return np.asarray(np.polyval(coefficients[::-1] or (0,), x), np.float64)


def _slope(coefficients: Sequence[float], x: F64) -> F64:
    return _polynomial([power * each for power, each in enumerate(coefficients)][1:], x)


@lru_cache(maxsize=64)
def _profile(lens: LensModel) -> tuple[F64, F64]:
    """Angles and their `_radial`, as far as that rises."""
    angles = np.linspace(0, math.pi if lens.model == "fisheye" else math.pi / 2 - 1e-6, _PROFILE_SAMPLES)
    with np.errstate(all="ignore"):
        radii = _radial(lens, angles)
    end = np.append(np.diff(radii) > 0, False).argmin() + 1
    return angles[:end], radii[:end]


def _fisheye_angles(lens: LensModel, radii: F64) -> F64:
    known_angles, known_radii = _profile(lens)
    angles = np.interp(radii, known_radii, known_angles, right=np.nan)
    slopes = [(2 * power + 1) * each for power, each in enumerate((1, *lens.coefficients))]
    step = (_radial(lens, angles) - radii) / _polynomial(slopes, angles**2)  # Newton's, to square the error
    return angles - np.clip(step, -math.pi / _PROFILE_SAMPLES, math.pi / _PROFILE_SAMPLES)


def _distorted(lens: LensModel, x: F64, y: F64) -> tuple[F64, F64]:
    """The radial, tangential and thin prism terms."""
    (p1, p2), (s1, s2, s3, s4), r2 = lens.coefficients[2:4], lens.coefficients[8:12], x * x + y * y
    factor = _radial_factor(lens).at(r2) + 2 * p1 * y + 2 * p2 * x
    return x * factor + r2 * (p2 + s1 + s2 * r2), y * factor + r2 * (p1 + s3 + s4 * r2)


def _jacobian(lens: LensModel, x: F64, y: F64) -> tuple[F64, F64, F64, F64]:
    """Of `_distorted`, by rows."""
    (p1, p2), (s1, s2, s3, s4), r2 = lens.coefficients[2:4], lens.coefficients[8:12], x * x + y * y
    radial = _radial_factor(lens).at(r2)
    slope = _radial_factor(lens).slope(r2, radial)
    factor = radial + 2 * p1 * y + 2 * p2 * x
    across, down = 2 * (x * slope + p2 + s1 + 2 * s2 * r2), 2 * (y * slope + p1 + s3 + 2 * s4 * r2)
    return (
        factor + x * (across + 2 * p2),
        y * across + 2 * p1 * x,
        x * down + 2 * p2 * y,
        factor + y * (down + 2 * p1),
    )


def _undistorted(lens: LensModel, to_x: F64, to_y: F64) -> tuple[F64, F64]:
    """Newton's method, from where the radial terms alone would put the answer."""
    (angles, radii), radius = _profile(lens), np.hypot(to_x, to_y)
    scale = np.tan(np.interp(radius, radii, np.minimum(angles, 0.995 * angles[-1]))) / np.where(radius > 0, radius, 1)
    x, y, tolerance, widest = to_x * scale, to_y * scale, _TOLERANCE * (1 + radius), math.tan(angles[-1]) ** 2
    solved, left = np.full((2, len(x)), np.nan), np.arange(len(x))
    for _ in range(_NEWTON_STEPS):
        at_x, at_y = _distorted(lens, x, y)
        off_x, off_y = at_x - to_x, at_y - to_y
        is_done = abs(off_x) + abs(off_y) <= tolerance
        if is_done.any():
            found = is_done & (x * x + y * y <= widest)
            solved[:, left[found]] = x[found], y[found]
            left, unsolved = left[~is_done], (x, y, to_x, to_y, off_x, off_y, tolerance)
            x, y, to_x, to_y, off_x, off_y, tolerance = (each[~is_done] for each in unsolved)
        if not len(left):
            break
        a, b, c, d = _jacobian(lens, x, y)
        determinant = a * d - b * c
        x, y = x - (d * off_x - b * off_y) / determinant, y - (a * off_y - c * off_x) / determinant
    return solved[0], solved[1]


def _tilt(lens: LensModel) -> F64:
    """The homography onto a sensor that is turned about X and then Y."""
    (cos_x, cos_y), (sin_x, sin_y) = np.cos(lens.coefficients[12:]), np.sin(lens.coefficients[12:])
    return np.array(((cos_x, 0, 0), (-sin_x * sin_y, cos_y, 0), (sin_y, -cos_y * sin_x, cos_y * cos_x)))


def _homography(matrix: F64, x: F64, y: F64) -> tuple[F64, F64]:
    if (matrix == np.eye(3)).all():
        return x, y
    x, y, w = (a * x + b * y + c for a, b, c in matrix.tolist())
    w = np.where(w > 0, w, np.nan)
    return x / w, y / w
