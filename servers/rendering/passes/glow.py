"""Glow: the brightest light, blurred down a pyramid of half sizes and gathered back up."""

from itertools import pairwise

import numpy as np

from ..device.pipeline import PREMULTIPLIED_OVER, Blend
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Texture
from ..shaders.inputs import Inputs
from .graph import Pass, Slot, never
from .shot import Shot

_COARSEST = 8  # rows, so that glow spreads over the same share of a picture of any size


def _record(shot: Shot) -> None:
    width, height = shot.size
    halvings = range(1, max((height // _COARSEST).bit_length(), 2))
    sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in halvings]
    levels = [shot.workspace.texture(f"glow {index}", size, Format.RGBA16F) for index, size in enumerate(sizes)]
    _step(shot, shot.images[Slot.HDR], levels[0], "THRESHOLD")
    for finer, coarser in pairwise(levels):
        _step(shot, finer, coarser, "DOWN")
    for coarser, finer in pairwise(reversed(levels)):
        _step(shot, coarser, finer, "UP", PREMULTIPLIED_OVER)
    shot.inputs[Slot.GLOW] = Inputs.of("GLOW", glow=Sampled(levels[0], LINEAR_CLAMP))


def _step(shot: Shot, source: Texture, target: Texture, kind: str, blend: Blend | None = None) -> None:
    pixel = shot.workspace.stream(f"{target.label} {kind}", 1 / np.array(target.size, np.float32))
    inputs = shot.read(Slot.ENVIRONMENT) | Inputs.of(kind, Step=pixel, source=Sampled(source, LINEAR_CLAMP))
    shot.fill("glow.frag", inputs, target, blend)


GLOW = Pass(
    name="glow",
    record=_record,
    reads=(Slot.ENVIRONMENT, Slot.HDR),
    writes=(Slot.GLOW,),
    applies=lambda shot: shot.environment.glow,
    fits_column=never,
    whole_view=True,
)
