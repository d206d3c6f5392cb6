"""A method's passes, rearranged around the path tracer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from ..graph.passes import Pass
from ..graph.view_batch import ViewBatch
from ..passes.geometry import DEPTH_PREPASS, GEOMETRY
from ..passes.labels import LABEL_PASSES
from ..passes.opaque import OPAQUE, OPAQUE_TO_DISPLAY
from ..passes.scene_targets import CLEAR, RESOLVE
from ..passes.sky import SKY
from ..passes.tracing.accumulate import trace_pass
from ..passes.tracing.layer import KEEP_UNTRACED, LIST_OCCLUDERS, TRACED_LAYER, has_untraced
from ..passes.transparent import DEPTH_PEELING
from .viewports import Viewport


class _Progress:
    """Turns counts of samples into the share of a render that is done. It starts at 0, and ends at 1."""

    def __init__(self, total: int, report: Callable[[float], object] | None) -> None:
        self._total, self._report, self._taken = total, report, 0.0

    def advance(self, samples: float) -> None:
        if self._report and not self._taken and samples:
            self._report(0.0)
        self._taken += samples
        if self._report and samples:
            self._report(min(round(self._taken / self._total, 9), 1.0))


def with_tracing(passes: Sequence[Pass], viewport: Viewport, render: ViewBatch) -> tuple[Pass, ...]:
    """For all the batches of a render."""
    assert viewport.tracing
    tracing = viewport.tracing._replace(at_once=viewport.tracing.at_once or render.read_back)
    pixels = len(render.scenarios) * render.size[0] * render.size[1]
    progress = _Progress(pixels * tracing.samples, viewport.on_progress if tracing.at_once else None)
    trace = trace_pass(tracing, progress.advance, partial(setattr, viewport, "is_refining", True))

    start, end = passes.index(GEOMETRY) + 1, passes.index(RESOLVE)
    before = {DEPTH_PEELING: (trace, LIST_OCCLUDERS, KEEP_UNTRACED), OPAQUE: (SKY, TRACED_LAYER)}
    scene: list[Pass] = []
    for each in passes[start:end]:
        scene += before.get(each, ())
        if each not in (SKY, DEPTH_PREPASS):
            scene.append(_if_untraced(each) if tracing.at_once and each is not CLEAR else each)
    rest = [each for each in passes[end:] if each not in (OPAQUE_TO_DISPLAY, *LABEL_PASSES)]
    return *passes[:start], *LABEL_PASSES, *scene, *rest  # labels are drawn while the draw list is still whole


@cache
def _if_untraced(rasterizing: Pass) -> Pass:
    """A window keeps these passes, since it shows their picture while anything moves."""
    enabled = rasterizing.enabled or (lambda _: True)
    return replace(rasterizing, enabled=lambda batch: enabled(batch) and has_untraced(batch))
