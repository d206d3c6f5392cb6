"""From the scene's tone-mapped colours to the picture: adding glow, and laying them over the background."""

from ..device.resources import NEAREST_CLAMP, Format, Sampled
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import COLOR, HDR, VIEWS
from ..shaders.bindings import Bindings
from .environment import ENVIRONMENT
from .glow import GLOW
from .scene_targets import (
    BACKDROP,
    HOLDS_BACKGROUND,
    PROCESSED,
    TONE_MAPPED,
    background_bindings,
    debanding,
    tone_mapping,
)


def _record(encoder: Encoder) -> None:
    defines = ["BACKGROUND_IN_SCENE"] * bool(encoder.read(HOLDS_BACKGROUND))
    scene = encoder.require(TONE_MAPPED)
    defines += [f"SAMPLES {scene.samples}"] * (scene.samples > 1)
    bindings = (
        background_bindings(encoder)
        | debanding(encoder.batch)
        | Bindings.of(*defines, scene=Sampled(scene, NEAREST_CLAMP))
    )
    if glow := encoder.read(GLOW):
        light = Sampled(encoder.read(PROCESSED) or encoder.require(HDR), NEAREST_CLAMP)
        bindings |= glow | tone_mapping(encoder.batch) | Bindings.of(scene_light=light)
    encoder.fill("composite.frag", bindings, encoder.write(COLOR, encoder.target("picture", Format.RGBA8)))


COMPOSITE = Pass(
    name="output",
    record=_record,
    reads=(VIEWS, ENVIRONMENT, BACKDROP, HOLDS_BACKGROUND, TONE_MAPPED, HDR, PROCESSED, GLOW),
    writes=(COLOR,),
    steady=True,
)
