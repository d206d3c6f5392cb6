"""Glow: the brightest light, blurred down a pyramid of half sizes and gathered back up."""

import math
from itertools import pairwise

import numpy as np

from ..device.pipeline import PREMULTIPLIED_OVER, Blend
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Texture
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from .graph import Pass, Slot, never
from .shot import Shot

# Levels are weighed by their rows, and not their number, so that glow looks the same in a picture of any size.
_FINEST, _COARSEST = 256, 4
_WIDER = 0.65  # the share of a level's glow that it leaves to the next coarser one
_STEP = UniformBlock.declared_in("glow.frag", "Step")


def _record(shot: Shot) -> None:
    width, height = shot.size
    halvings = range(1, max((height // _COARSEST).bit_length(), 2))
    sizes = [(math.ceil(width / 2**level), math.ceil(height / 2**level)) for level in halvings]
    levels = [shot.workspace.texture(f"glow {index}", size, Format.RGBA16F) for index, size in enumerate(sizes)]
    _step(shot, shot.images[Slot.HDR], levels[0], "THRESHOLD")
    for finer, coarser in pairwise(levels):
        _step(shot, finer, coarser, "DOWN")
    shares = [1.0, *(_share_from(height / 2**level) for level in halvings[1:])]
    for index in reversed(range(len(levels) - 1)):
        _step(shot, levels[index + 1], levels[index], "UP", PREMULTIPLIED_OVER, shares[index + 1] / shares[index])
    shot.inputs[Slot.GLOW] = Inputs.of("GLOW", glow=Sampled(levels[0], LINEAR_CLAMP))


def _share_from(rows: float) -> float:
    """How much of the glow comes from a level of so many rows, and from the coarser ones."""
    return _WIDER ** max(math.log2(_FINEST / rows), 0) * min(math.log2(rows / _COARSEST), 1)


def _step(
    shot: Shot, source: Texture, target: Texture, kind: str, blend: Blend | None = None, share: float = 1.0
) -> None:
    # Each step is by exactly two, even from an odd size. Otherwise a lamp's glow would swell and fade as it moves.
    pixel = (0.5 if kind == "UP" else 2) / np.array(source.size)
    block = shot.workspace.stream(f"{target.label} {kind}", _STEP.pack(pixel=pixel, share=share))
    inputs = shot.read(Slot.ENVIRONMENT) | Inputs.of(kind, Step=block, source=Sampled(source, LINEAR_CLAMP))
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
