"""A sky made of a few colours, whose sun is its scenario's first directional light.

The gradients are alike all around, so they are filtered once, as a panorama. What follows the sun costs a few uniforms.
"""

from dataclasses import fields

import numpy as np

from ....core.arrays import F32, F64
from ....core.checks import as_floats, as_number
from ....core.dataclass import dataclass

_ROWS = 512
_LIMITS = {"sky_curve": (1e-3, 1e3), "ground_curve": (1e-3, 1e3), "sun_size": (0.0, 90.0), "night_energy": (0.0, 1.0)}
_NIGHT, _DAY = np.sin(np.radians((-12, 12)))  # the sun's heights between which twilight lies
_LOW_SUN = np.array((1.0, 0.35, 0.1))  # what the air lets through at the horizon


@dataclass(frozen=True, kw_only=True)
class ProceduralSky:
    """A sky for `Scene.set_environment` or `sky_create`. Its colours are linear.

    Its sun is the scenario's first directional light, and it darkens as that sets. Without one, it is day with no sun.
    """

    sky_top_color: tuple[float, float, float] = (0.19, 0.33, 0.62)
    sky_horizon_color: tuple[float, float, float] = (0.55, 0.65, 0.76)
    sky_curve: float = 0.25  # the less, the sooner the horizon's colour gives way
    ground_bottom_color: tuple[float, float, float] = (0.1, 0.085, 0.07)
    ground_horizon_color: tuple[float, float, float] = (0.55, 0.65, 0.76)
    ground_curve: float = 0.03
    sun_size: float = 1.5  # degrees across; 0 draws no sun
    night_energy: float = 0.02  # the share of its light that is left at night

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            value, what = getattr(self, name), f"The sky's {name}"
            if name in _LIMITS:
                object.__setattr__(self, name, as_number(value, what, _LIMITS[name]))
            else:
                object.__setattr__(self, name, tuple(as_floats(value, (3,), what, (0, 6e4), np.float64).tolist()))

    def __array__(self, dtype: object = None, copy: object = None) -> F32:
        """Its panorama by day, without the sun."""
        polar = (np.arange(_ROWS // 2)[:, None] + 0.5) / (_ROWS // 2)  # 0 at a pole, and 1 at the horizon

        def gradient(pole: tuple[float, ...], horizon: tuple[float, ...], curve: float) -> F64:
            return np.add(pole, np.subtract(horizon, pole) * polar ** (1 / curve))

        above = gradient(self.sky_top_color, self.sky_horizon_color, self.sky_curve)
        below = gradient(self.ground_bottom_color, self.ground_horizon_color, self.ground_curve)
        return np.concatenate((above, below[::-1]), dtype=np.float32)[:, None].repeat(2, axis=1)


def daylight(sky: ProceduralSky, heights: F64) -> F64:
    """The share of its light, for the sines of some suns' elevations."""
    return sky.night_energy + (1 - sky.night_energy) * _smoothstep(_NIGHT, _DAY, heights)


def sun_tints(heights: F64) -> F64:
    """How those suns look: red when low, and gone at night."""
    tints = _LOW_SUN + (1 - _LOW_SUN) * _smoothstep(0, 0.4, heights)[:, None]
    return tints * _smoothstep(_NIGHT, 0, heights)[:, None]


def _smoothstep(low: float, high: float, values: F64) -> F64:
    shares = ((values - low) / (high - low)).clip(0, 1)
    return shares * shares * (3 - 2 * shares)
