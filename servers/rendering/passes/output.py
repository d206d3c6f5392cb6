"""From the scene's linear light to the picture."""

from ..device.resources import NEAREST_CLAMP, Format, Sampled
from ..shaders.inputs import Inputs
from .graph import Pass, Slot
from .shot import Shot


def tone_mapping(shot: Shot) -> Inputs:
    return Inputs.of(f"TONEMAP_{shot.environment.tone_mapper.upper()}")


def _record(shot: Shot) -> None:
    defines = ["BACKGROUND_IN_SCENE"] * shot.starts_from_background
    scene = shot.behind | Inputs.of(*defines, scene=Sampled(shot.images[Slot.HDR], NEAREST_CLAMP))
    picture = shot.images[Slot.COLOR] = shot.target("picture", Format.RGBA8)
    shot.fill("output.frag", shot.views | shot.read(Slot.ENVIRONMENT, Slot.GLOW) | scene | tone_mapping(shot), picture)


def _take_sketch(shot: Shot) -> None:
    assert shot.sketched
    shot.images[Slot.COLOR] = shot.sketched.picture


SKETCH = Pass(
    name="immediate drawing",
    record=_take_sketch,
    writes=(Slot.COLOR,),
    applies=lambda shot: shot.sketched and shot.sketched.picture.size == shot.extent,
)
OUTPUT = Pass(name="output", record=_record, reads=(Slot.ENVIRONMENT, Slot.HDR, Slot.GLOW), writes=(Slot.COLOR,))
