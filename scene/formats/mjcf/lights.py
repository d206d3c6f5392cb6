"""MuJoCo's lights, as physical ones that give a like picture.

MuJoCo adds light up in sRGB, and Vitrail in linear light, so no one factor converts them. Each kind of light gets what
it adds in linear light to a typical surface: the ambient light first, the headlight on that, and the others on both.
Then what is lit, what is in shadow and what is turned away all come out about as bright as in MuJoCo.
"""

import math
from typing import NamedTuple

import numpy as np

from ....core.arrays import F64
from ...model import Light
from .compiled import MjModel

_SPOT, _DIRECTIONAL, _POINT = range(3)  # of `mjtLightType`
_GAMMA = 2.2
_TYPICAL_COSINE = 0.75
_UNLIT_AMBIENT = 0.3  # MuJoCo's, for a model without any light
_SHADOW_EXTENTS = 8  # of the model, to which a sun's shadows reach


class Lighting(NamedTuple):
    """The model's lights in their order, and then the headlight."""

    lights: list[Light]
    are_on: list[bool]
    ambient: tuple[float, ...]


def lighting_of(model: MjModel, places: F64) -> Lighting:
    """`places` are those of the lights at rest."""
    head = model.vis.headlight
    are_on = (model.light_active != 0) & (model.light_type <= _POINT)
    ambient = model.light_ambient[are_on].sum(axis=0) + head.ambient * bool(head.active)
    ambient = np.maximum(ambient, 0) if head.active or are_on.any() else np.full(3, _UNLIT_AMBIENT)
    diffuse = np.maximum(model.light_diffuse, 0)
    with_head = ambient.mean() + _TYPICAL_COSINE * max(head.diffuse.mean(), 0) * bool(head.active)
    # Many lamps seldom all shine on one surface: their maker will have kept it near white.
    with_all = min(with_head + _TYPICAL_COSINE * diffuse[are_on].sum() / 3, max(with_head, 1.25))
    gain = _gain(with_head, with_all)
    lights = [_light(model, index, places[index], diffuse[index], gain) for index in range(model.nlight)]
    glow = _glow(np.maximum(head.diffuse, 0), _gain(ambient.mean(), with_head))
    lights.append(Light("directional", {**glow, "shadow": False}))
    return Lighting(lights, [*are_on.tolist(), bool(head.active)], tuple((ambient**_GAMMA).tolist()))


def facing(directions: F64) -> F64:
    """(..., 3, 3) rotations whose -Z has these unit directions, by the basis of Duff and others (2017)."""
    x, y, z = np.moveaxis(-directions, -1, 0)
    sign = np.copysign(1, z)
    slope = -1 / (sign + z)
    shear = x * y * slope
    entries = 1 + sign * x * x * slope, shear, x, sign * shear, sign + y * y * slope, y, -sign * x, -y, z
    return np.stack(entries, axis=-1).reshape(*z.shape, 3, 3)


def _gain(before: float, after: float) -> float:
    """The linear light for each unit of MuJoCo's, between two levels of that."""
    return (after**_GAMMA - before**_GAMMA) / (after - before) if after > before else 1.0


def _glow(diffuse: F64, gain: float) -> dict[str, object]:
    """A white surface that faces a light of π lux is white."""
    brightest = float(diffuse.max())
    return {"color": tuple((diffuse / (brightest or 1)).tolist()), "intensity": math.pi * float(gain) * brightest}


def _light(model: MjModel, index: int, place: F64, diffuse: F64, gain: float) -> Light:
    shadow: dict[str, object] = {} if model.light_castshadow[index] else {"shadow": False}
    if model.light_type[index] == _DIRECTIONAL:
        reach = {"shadow_max_distance": _SHADOW_EXTENTS * model.stat.extent}
        return Light("directional", _glow(diffuse, gain) | shadow | reach)
    # MuJoCo divides by a polynomial of the distance. A power of it has the same value and slope at the model's middle.
    distance = max(math.dist(place, model.stat.center), model.stat.extent / 2)
    terms = np.maximum(model.light_attenuation[index], 0) * distance ** np.arange(3)
    total = float(terms.sum()) or 1.0
    power = float(terms @ np.arange(3)) / total
    parameters = _glow(diffuse, gain * distance**power / total) | shadow | {"attenuation": power}
    if model.light_type[index] != _SPOT or model.light_cutoff[index] > 90:
        return Light("omni", parameters)
    return Light("spot", parameters | _cone(float(model.light_cutoff[index]), float(model.light_exponent[index])))


def _cone(cutoff: float, exponent: float) -> dict[str, object]:
    """glTF's falloff, which is at a half where MuJoCo's power of the cosine is, or else just inside its cutoff."""
    cutoff = max(cutoff, 0.1)
    half = max(0.5 ** (1 / max(1.2 * exponent, 1e-3)), math.cos(math.radians(0.9 * cutoff)))
    outer = max(1 - (1 - half) / (1 - math.sqrt(0.5)), math.cos(math.radians(cutoff)))
    inner = min(outer + (half - outer) / math.sqrt(0.5), 1)
    return {"spot_inner_angle": math.degrees(math.acos(inner)), "spot_outer_angle": math.degrees(math.acos(outer))}
