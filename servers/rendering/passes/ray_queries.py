"""Choosing between ray queries and traversal in software. Both give the same hits, so a trial can decide."""

import logging
import time

from ....core.errors import DeviceError, ShaderError
from ..device.commands import Attachment, RenderPass
from ..device.pipeline import TargetLayout
from ..device.resources import Format, TextureUsage
from ..graph.encoder import NOTHING, Encoder
from ..graph.resources import TextureSpec
from ..shaders.bindings import NO_BINDINGS, Bindings
from ..world.rays.scene import ITEM_TEXELS, MESH, RayScene

log = logging.getLogger("vitrail")

_MOST_ITEMS = 1 << 23  # an instance's number has 24 bits, and is its leaf's record
_TRIAL_SIZE = 512, 512  # rays
_TRIAL_RUNS = 3
_WORTHWHILE = 0.9  # of our time, since the device's structures are built besides ours


def query_bindings(encoder: Encoder, scene: RayScene, in_software: Bindings, reach: float) -> Bindings:
    """What to add to `in_software`, if anything, for rays that start within `reach` of the scene's anchor."""
    table, count = encoder.context.rays.table, len(scene.ids)
    structures = table.structures
    if structures.have_failed or not 0 < count <= _MOST_ITEMS:
        return NO_BINDINGS
    triangles = table.texels[scene.first_item + MESH :: ITEM_TEXELS][:count, 1].sum(dtype=int)
    size = int(triangles).bit_length() // 4  # one trial serves scenes within a factor of 16
    is_quicker = encoder.context.options.ray_queries == "on" or structures.are_quicker.get(size)
    if is_quicker is False:
        return NO_BINDINGS
    try:
        structure, most_reach = structures.of(scene)
        querying = Bindings.of("RAY_QUERIES", scene_structure=structure)
        if is_quicker is None:
            without, with_queries = (_seconds(encoder, each) for each in (in_software, in_software | querying))
            log.debug("A trial of rays took %.2g s with ray queries, and %.2g s without.", with_queries, without)
            is_quicker = structures.are_quicker[size] = with_queries < _WORTHWHILE * without
    except (DeviceError, ShaderError) as error:
        log.warning("Rays go on without the device's ray queries. %s", error)
        structures.have_failed = True
        structures.forget()
        return NO_BINDINGS
    if not any(structures.are_quicker.values()) and not is_quicker:
        structures.forget()
    return querying if is_quicker and reach <= most_reach else NO_BINDINGS


def _seconds(encoder: Encoder, bindings: Bindings) -> float:
    """The least that some runs take, so without the first one's compiling."""
    queue, spec = encoder.context.queue, TextureSpec(_TRIAL_SIZE, Format.R32UI, TextureUsage.TARGET)
    draw = encoder.fullscreen("rays/trial.frag", bindings, TargetLayout((spec.format,)))
    trial, times = RenderPass("ray trial", (Attachment(encoder.texture("ray trial", spec), NOTHING),), None, [draw]), []
    for _ in range(_TRIAL_RUNS):
        began = time.perf_counter()
        queue.submit(trial)
        queue.device.wait_idle()
        times.append(time.perf_counter() - began)
    return min(times)
