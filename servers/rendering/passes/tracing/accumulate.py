"""The pass that traces a view: to the end for an array, and for a window a little further in each still frame."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...device.interface import AdapterType
from ...device.resources import Format, Rect, Size, Texture
from ...graph.encoder import Encoder
from ...graph.passes import Pass, one_view
from ...graph.resources import TextureSpec
from ...graph.slots import VIEWS, Slot
from ...options import Tracing
from ..environment import ENVIRONMENT
from ..geometry import DEPTH
from ..scene_targets import BACKDROP
from .denoise import resolve
from .integrator import SUM_LAYERS, Integrator

_FRAME_SECONDS = 0.05  # that a window spends on tracing, unless one tile takes longer
_RESOLVES_AT = 1.4  # times the samples that a window showed last


class Traced(NamedTuple):
    """A traced picture."""

    light: Texture  # premultiplied, and not yet exposed
    sums: Texture


TRACED = Slot[Traced | None]("traced")  # None while a window has no sample of every pixel


class _Refinement:
    """How far a picture has come. In a round, each tile takes the same samples."""

    def __init__(self, key: object, first_round: int) -> None:
        self.key = key
        self.round, self.tiles_done = range(first_round), 0
        self.slowest = 0.0  # seconds, of this round's tiles
        self.resolved = 0  # samples

    def finish_round(self, total: int) -> None:
        count = min(int(len(self.round) * _FRAME_SECONDS / max(self.slowest, 1e-6)), self.round.stop)
        self.round = range(self.round.stop, min(self.round.stop + max(count, 1), total))
        self.tiles_done, self.slowest = 0, 0.0


def trace_pass(tracing: Tracing, advance: Callable[[float], None], unfinished: Callable[[], None]) -> Pass:
    """`advance` is told of samples as they are taken, and `unfinished` that a later frame will refine the picture."""
    return Pass(
        name="path tracing",
        record=partial(_record, tracing, advance, unfinished, itertools.count()),
        reads=(VIEWS, ENVIRONMENT, BACKDROP, *(DEPTH,) * tracing.denoise),
        writes=(TRACED,),
        max_views=one_view,
        cacheable=False,
    )


def _record(
    tracing: Tracing,
    advance: Callable[[float], None],
    unfinished: Callable[[], None],
    batches: Iterator[int],
    encoder: Encoder,
) -> None:
    batch, asked = encoder.batch, tracing.samples
    # The texels of a lens's face share the samples of the pixel that they are resampled to.
    tracing = tracing._replace(samples=math.ceil(asked / max(batch.settings.widening, 1) ** 2))
    advance = partial(_scaled, advance, batch.settings.pixel_share * asked / tracing.samples)
    key = (
        (batch.requested.key, batch.tile, batch.culling.mask, batch.items.scenarios.version[batch.scenarios].item()),
        (batch.environment_values.tobytes(), batch.background, encoder.read(BACKDROP)),
        tracing,
    )
    nth = 0 if tracing.at_once else next(batches)  # in a window, each face of a lens keeps its sums
    with (
        encoder.updating(f"sums {nth}", None, TextureSpec(batch.size, Format.RGBA32F, layers=SUM_LAYERS), key) as sums,
        encoder.updating(f"traced {nth}", None, TextureSpec(batch.size, Format.RGBA32F), key) as light,
    ):
        state, traced = sums.contents, Traced(light.texture, sums.texture)
        if tracing.at_once:
            _refine(encoder, tracing, state := _Refinement(key, tracing.samples), traced, advance)
        elif not (isinstance(state, _Refinement) and state.key == key and light.contents is state):
            state = sums.contents = light.contents = _Refinement(key, 1)
        elif state.round:
            _refine(encoder, tracing, state, traced, advance)
    if state.round:
        unfinished()
    encoder.write(TRACED, traced if state.resolved else None)


def _scaled(advance: Callable[[float], None], factor: float, samples: float) -> None:
    advance(factor * samples)


def _refine(
    encoder: Encoder, tracing: Tracing, state: _Refinement, traced: Traced, advance: Callable[[float], None]
) -> None:
    (width, height), side = encoder.batch.size, _tile_side(encoder, tracing)
    integrator = Integrator(encoder, tracing, size := (_even_split(width, side), _even_split(height, side)))
    tiles, began = _tiles((width, height), size), time.perf_counter()
    while state.tiles_done < len(tiles):
        if (now := time.perf_counter()) - began > _FRAME_SECONDS and not tracing.at_once:
            return
        integrator.trace(traced.sums, tiles[state.tiles_done], state.round, advance)
        state.tiles_done, state.slowest = state.tiles_done + 1, max(state.slowest, time.perf_counter() - now)
    if (count := state.round.stop) >= min(_RESOLVES_AT * state.resolved, tracing.samples):
        resolve(encoder, tracing, traced.sums, count, integrator.has_catchers, traced.light)
        state.resolved = count
    state.finish_round(tracing.samples)


def _tile_side(encoder: Encoder, tracing: Tracing) -> int:
    if encoder.context.queue.device.adapter.type is not AdapterType.CPU:
        return 512
    return 256 if tracing.at_once else 128


def _even_split(length: int, most: int) -> int:
    return -(-length // -(-length // most))


def _tiles(size: Size, tile: Size) -> list[Rect]:
    return [
        (x, y, min(tile[0], size[0] - x), min(tile[1], size[1] - y))
        for y in range(0, size[1], tile[1])
        for x in range(0, size[0], tile[0])
    ]
