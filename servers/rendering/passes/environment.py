"""Uploading the environment, which nearly every later pass reads, and the sky's light."""

import math
from functools import lru_cache

import numpy as np

from ....core.arrays import F64
from ....core.color import srgb_to_linear
from ..device.commands import WriteTexture
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Texture
from ..lighting.brdf_table import SIZE, brdf_table
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from ..storage.environments import RGBA
from ..storage.lights import LightKind
from .graph import Pass, Slot
from .shot import Kit, Shot

_ENVIRONMENT = UniformBlock.declared_in("environment.glsl", "Environment")


def sky_main_direction(shot: Shot) -> F64:
    assert shot.sky
    return shot.sky.main_direction @ _to_sky(shot.environment.sky_rotation)


def linear_background(shot: Shot) -> F64:
    return np.array(_linear(shot.background))


@lru_cache(maxsize=16)
def _linear(srgb: RGBA) -> tuple[float, ...]:
    return (*srgb_to_linear(np.array(srgb[:3])).tolist(), srgb[3])


def _to_sky(degrees: float) -> F64:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array(((cos, 0, -sin), (0, 1, 0), (sin, 0, cos)))


def _upload_environment(shot: Shot) -> None:
    environment, sky = shot.environment, shot.sky
    values = {"background": linear_background(shot), "ambient": environment.ambient, "exposure": environment.exposure}
    if sky:
        values |= {
            "to_sky": _to_sky(environment.sky_rotation),
            "sky_energy": environment.sky_energy,
            "sky_main_direction": sky_main_direction(shot),
            "sky_main_irradiance": sky.main_irradiance * environment.sky_energy,
        }
    for prefix, effect in ("fog", environment.fog), ("glow", environment.glow), ("occlusion", environment.occlusion):
        values |= {f"{prefix}_{name}": value for name, value in effect._asdict().items()} if effect else {}
    block = shot.workspace.stream("environment", _ENVIRONMENT.pack(**values))
    shot.inputs[Slot.ENVIRONMENT] = Inputs.of(Environment=block)


def _bind_surroundings(shot: Shot) -> None:
    inputs = Inputs.of(brdf_table=Sampled(_brdf_table(shot.kit), LINEAR_CLAMP))
    if shot.sky or any(shot.environment.ambient):
        inputs |= Inputs.of("SURROUNDINGS")
    if shot.sky:
        inputs |= Inputs.of("SKY", sky=Sampled(shot.sky.radiance, LINEAR_CLAMP))
    shot.inputs[Slot.SURROUNDINGS] = inputs


def _has_surroundings(shot: Shot) -> bool:
    """Whether some shader includes `indirect.glsl`."""
    if shot.sky or any(shot.environment.ambient) or not shot.draw_list.features.isdisjoint(("SHEEN", "TRANSMISSION")):
        return True
    return not shot.lights.kinds.isdisjoint((LightKind.AMBIENT_SPHERE, LightKind.AMBIENT_BOX))


def _brdf_table(kit: Kit) -> Texture:
    if "brdf" not in kit.constants:
        texels = brdf_table()
        kit.constants["brdf"] = kit.queue.create(Texture(label="BRDF table", size=(SIZE, SIZE), format=Format.RGBA16F))
        kit.queue.add(WriteTexture(kit.constants["brdf"], texels))
    return kit.constants["brdf"]


ENVIRONMENT = Pass(name="environment", record=_upload_environment, writes=(Slot.ENVIRONMENT,))
SURROUNDINGS = Pass(
    name="surroundings", record=_bind_surroundings, writes=(Slot.SURROUNDINGS,), applies=_has_surroundings
)
