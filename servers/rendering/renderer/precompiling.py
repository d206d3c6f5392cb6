"""Compiling a scenario's shaders ahead of time.

A frame's shaders depend on what is in view and on which lights are on, and those cases multiply. So the scenario is
first pinned to the variants that serve all cases. The few that remain are then rehearsed: one item of each kind is
drawn into a tiny picture, since a software driver compiles only when it draws.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, get_args

import numpy as np

from ....core.arrays import Ints
from ....core.camera import Camera
from ..graph.slots import AnySlot
from ..graph.view_batch import Rehearsal, ViewBatch
from ..materials.traits import Needs
from ..storage.instances import ALL_LAYERS
from ..storage.lights import LightKind
from ..world.bins import NOTHING
from ..world.expansion import see_through
from ..world.items import DrawItems
from ..world.transient import InstanceArrays, transient_items
from ..world.world import allowing_overflow
from .retained import RetainedFrame
from .scaling import with_scaled_picture
from .splitting import record_batch
from .viewports import Viewport

if TYPE_CHECKING:
    from .renderer import ViewportRenderer

_SIZE = (64, 64)  # large enough for every step of glow
_USUAL_CAMERA = Camera.perspective(np.eye(4))
_MSAA_OF_RENDERS = 4
# The needs that change the shaders of other things than the one that has them.
_PINNED = (
    *(Needs.DRAWING, Needs.SORTING, Needs.REFRACTION, Needs.BACKGROUND, Needs.EXACT_COLOR, Needs.FACE_OFFSET),
    *(Needs.INDIRECT_LIGHT, Needs.DEFORMATIONS, Needs.BUILTIN_UNIFORMS, Needs.LIGHT_LIST, Needs.SPLATS),
    Needs.SHADOW_CATCHER,
)


@allowing_overflow
def precompile(
    renderer: "ViewportRenderer", row: int, lamps: Ints, outputs: Sequence[frozenset[AnySlot]], mirrored_and_faded: bool
) -> None:
    """`lamps` are an omni light without shadows and one with, which stand in for those that may come later."""
    scenarios, context = renderer.storage.scenarios, renderer.context
    needs = renderer.update(np.array([row])).scenarios.needs.item(row)
    scenarios.pinned[row] |= (needs | Needs.DRAWING) & sum(_PINNED)
    scenarios.any_pinned = True
    if renderer.world.items.device_culling:
        from ..passes.device_culling import precompile_culling

        precompile_culling(context.pipelines)
    blends = bool(scenarios.pinned[row] & Needs.SORTING)
    stand_in = InstanceArrays(lamps, 0 * lamps, np.tile(np.eye(4), (2, 1, 1)))
    stats = replace(context.stats)
    with transient_items(renderer.world, row, [stand_in], None) as items:
        items.instances.layers[items.lights[-2:]] = ALL_LAYERS
        examples = _mirrored_and_faded(items, _one_of_each(items)) if mirrored_and_faded else _one_of_each(items)
        for viewport in _stand_ins(renderer, scenarios.rids.item(row)):
            try:
                state = renderer.storage.cameras.get(viewport.camera)
                for wanted, rehearsal in product(outputs, get_args(Rehearsal)):
                    cameras = [state.camera if state else _USUAL_CAMERA]
                    batch = renderer.view_batch(viewport, _SIZE, wanted, cameras, np.array([row]))[0]
                    culling, only = batch.culling._replace(objects=False), np.zeros(1, np.int64)
                    for _ in _cases(items, examples, blends, batch.environment.sky_shadows):
                        _draw(
                            renderer,
                            viewport,
                            replace(batch, items=items, scenarios=only, culling=culling, rehearsal=rehearsal),
                        )
            finally:
                viewport.free()
                context.stats = replace(stats)


def _stand_ins(renderer: "ViewportRenderer", scenario: int) -> Iterator[Viewport]:
    """For each viewport that shows it, or else for a window and for a render to arrays."""
    showing = [viewport for viewport in renderer.viewports if viewport.scenario == scenario]
    for real in showing:
        viewport = Viewport(renderer.context)
        viewport.camera, viewport.samples, viewport.transparent = real.camera, real.samples, real.transparent
        viewport.settings, viewport.passes, viewport.light_passes = real.settings, real.passes, real.light_passes
        yield viewport
    for samples in () if showing else {renderer.context.options.msaa, _MSAA_OF_RENDERS}:
        viewport = Viewport(renderer.context)
        viewport.samples = samples
        yield viewport


def _one_of_each(items: DrawItems) -> Ints:
    bins = items.bin[: items.size]
    firsts = np.unique(2 * bins + items.mirrored[: items.size], return_index=True)[1]
    return firsts[bins[firsts] != NOTHING]


def _mirrored_and_faded(items: DrawItems, originals: Ints) -> Ints:
    """Add an item of each of their bins, and of each that fading would make of those, both mirrored and unmirrored."""
    bins, held = items.bins, items.bin[originals].tolist()
    faded = [
        bins.intern(bin._replace(shading=see_through(bin.shading))) for bin in map(bins.by_number.__getitem__, held)
    ]
    numbers, places = np.unique(np.array(held + faded, np.int64), return_index=True)
    added = items.repeat(np.tile(originals, 2)[places].repeat(2), numbers.repeat(2))
    items.mirrored[added[::2]], items.mirrored[added[1::2]] = False, True
    return added


def _cases(items: DrawItems, examples: Ints, blends: bool, shadows: bool) -> Iterator[None]:
    """Show only the examples: with each kind of lighting, and with and without glass, splats and faded copies in view.

    Lamps with shadows are expected only where something casts them already.
    """
    lights, table, needs = items.lights, items.storage.lights, items.bins.needs[items.bin[examples]]
    rows = table.rows(items.instances.base[lights])
    suns, casts = table.type[rows] == LightKind.DIRECTIONAL.value, table.shadow[rows]
    lightings = [lights[suns], lights[suns | ~casts]] + [lights] * bool(shadows or casts[:-1].any())
    # Where nothing blends yet, the first faded copy changes how all the rest is drawn.
    switching = Needs.REFRACTION, Needs.SPLATS, 0 if blends else Needs.SORTING
    optional = [{0, need * bool((needs & need).any())} for need in switching]
    try:
        for lit, hidden in product(lightings, map(sum, product(*optional))):
            items.lights, items.light_memos = lit, {}
            _show_only(items, examples[needs & hidden == 0], examples[needs & Needs.NO_SHADOW == 0])
            yield
    finally:
        items.lights, items.light_memos = lights, {}


def _show_only(items: DrawItems, seen: Ints, casting: Ints) -> None:
    items.seen_on[:], items.casts_on[:], items.scenarios.has_bounds[:] = 0, 0, False
    items.seen_on[seen], items.casts_on[casting] = ALL_LAYERS, ALL_LAYERS


def _draw(renderer: "ViewportRenderer", viewport: Viewport, batch: ViewBatch) -> None:
    context = renderer.context
    if batch.settings.scale != 1:
        viewport.free_scaled()  # or it would be replayed
        batch = with_scaled_picture(context, viewport, renderer.scene_passes(viewport, batch), batch)
    passes = renderer.scene_passes(viewport, batch) + viewport.passes
    record_batch(context, RetainedFrame(context, viewport.pool), passes, batch, batch.outputs)  # never replayed
    context.queue.submit()
