"""From a picture's sums to its light, through an edge-avoiding a-trous filter that albedos and normals guide."""

import numpy as np

from ...device.commands import Attachment
from ...device.pipeline import TargetLayout
from ...device.resources import Format, Texture
from ...graph.encoder import NOTHING, Encoder
from ...options import Tracing
from ...shaders.bindings import Bindings
from ...shaders.uniforms import UniformBlock
from ..geometry import DEPTH
from .integrator import half_of_samples
from .textures import fetched

_LEVEL = UniformBlock.declared_in("tracing/atrous.frag", "Level")
_TOLERANCES = (12.0, 8.0, 4.0, 2.0)  # of each level, whose taps are twice as far apart as the last's
_FIREFLY_SAMPLES = 8  # the more samples past so many, the likelier a lone bright pixel is true


def resolve(encoder: Encoder, tracing: Tracing, sums: Texture, count: int, has_catchers: bool, light: Texture) -> None:
    """Fill `light` from the sums of so many samples."""
    half = half_of_samples(tracing)
    excess = half - abs(count % (2 * half) - half)
    block = encoder.upload("samples", np.array((count, excess, 0, 0), np.float32))
    bindings = Bindings.of(Samples=block) | fetched(sums=sums)
    filtered = Bindings()
    if tracing.denoise:
        filtered = Bindings.of("DENOISED_LIGHT") | fetched(denoised_light=_filter(encoder, "light", bindings, count))
    if tracing.denoise and has_catchers:
        shadows = _filter(encoder, "shadows", bindings | Bindings(("OF_SHADOWS",)), count)
        filtered |= Bindings.of("DENOISED_SHADOWS") | fetched(denoised_shadows=shadows)
    encoder.fill("tracing/resolve.frag", bindings | filtered, light)


def _filter(encoder: Encoder, name: str, sums: Bindings, count: int) -> Texture:
    signal, spare, guide = (encoder.target(label, Format.RGBA32F) for label in (name, f"{name} spare", "guide"))
    bindings, targets = sums | fetched(depths=encoder.require(DEPTH)), TargetLayout((Format.RGBA32F,) * 2)
    draw = encoder.fullscreen("tracing/demodulate.frag", bindings, targets)
    encoder.render([Attachment(signal, NOTHING), Attachment(guide, NOTHING)], None, [draw])
    levels = [(1 << nth, tolerance, ()) for nth, tolerance in enumerate(_TOLERANCES)]
    for spacing, tolerance, defines in (1, min(_FIREFLY_SAMPLES / count, 1), ("OF_VARIANCE",)), *levels:
        block = encoder.upload("level", _LEVEL.pack(spacing=spacing, tolerance=tolerance))
        bindings = Bindings.of(*defines, Level=block) | fetched(signal=signal, guide=guide)
        encoder.fill("tracing/atrous.frag", bindings, spare)
        signal, spare = spare, signal
    return signal
