"""Drawing through a lens: pinhole faces are ordinary view batches, and the lens's batch imports their resampled images.

A lens comes between the scene's light and the effects on it. So glow has no seams, and a background, the users' passes
and the canvas are in the picture's own pixels.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..graph.context import RenderContext
from ..graph.passes import Pass, Step, schedule
from ..graph.slots import HDR, SURFACE_OUTPUTS, AnySlot, SlotValues
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..options import ViewSettings
from ..passes.distortion import BEGIN_LENS, LIGHT, lens_slots, lens_view, resampling
from ..passes.scene_targets import BACKDROP, HOLDS_BACKGROUND
from ..storage.environments import ENVIRONMENT_VALUES
from ..storage.photos import Photos
from ..world.cameras import WHOLE
from ..world.lens_faces import Face, LensView, lens_faces
from .retained import RetainedFrame, record_steps

# Texels across a pixel. With the first, edges are as true as a pinhole's with 4 samples.
# With the second, the nearest texel is within 0.3 pixel.
_LIGHT_DENSITY, _SURFACE_DENSITY = 1.75, 2.4

Split = Callable[[RetainedFrame, ViewBatch], Iterator[tuple[ViewBatch, SlotValues, tuple[slice, slice, slice]]]]


def without_scene(batch: ViewBatch) -> ViewBatch:
    """A lens's batch as scheduling must see it: the passes that shade the scene are its faces'."""
    return replace(batch, imported={**dict.fromkeys((*LIGHT, HOLDS_BACKGROUND)), **batch.imported})


def record_through_lens(
    context: RenderContext,
    frame: RetainedFrame,
    passes: Sequence[Pass],
    batch: ViewBatch,
    outputs: frozenset[AnySlot],
    split: Split,
) -> SlotValues:
    """As `RetainedFrame.record`, for views that have one lens. `split` records pinhole views."""
    light, surfaces = _needed(passes, without_scene(batch), outputs)
    cameras = replace(batch.requested, unset=None)  # nothing is drawn through these, so nothing is culled for them
    picture, pool = replace(batch, requested=cameras), frame.pool.nested("lens")
    steps = schedule((*passes, BEGIN_LENS), picture, lens_slots(light | surfaces))
    slots = record_steps(context, pool, picture, steps, dict(picture.imported)).slots

    view, limit = lens_view(batch), context.capabilities.max_texture_size
    kinds = (light, _LIGHT_DENSITY * batch.settings.scale, batch.msaa), (surfaces, _SURFACE_DENSITY, 1)
    for images, density, msaa in kinds:
        faces = lens_faces(view, density, limit) if images else ()
        for face in faces:
            share = math.prod(batch.size) / sum(math.prod(each.size) for each in faces)
            settings = batch.settings._replace(widening=density, pixel_share=share, debanding=False)
            pinholes = _face_batch(batch, face, images, settings, msaa, transparent=BACKDROP in slots)
            if images is light and _faces_need_photos(batch):
                pinholes = _with_photos(pinholes, batch, view, face)
            for part, drawn, (views, _, _) in split(frame.nested((face.size, images is light)), pinholes):
                step = Step(resampling(face, range(len(cameras))[views], part.size, drawn), images)
                record_steps(context, pool, picture, [step], slots)
    resampled = {slot: slots[slot] for slot in (*light, *surfaces, HOLDS_BACKGROUND)}
    return frame.record(passes, without_scene(replace(picture, imported={**batch.imported, **resampled})), outputs)


def _needed(
    passes: Sequence[Pass], batch: ViewBatch, outputs: frozenset[AnySlot]
) -> tuple[frozenset[AnySlot], frozenset[AnySlot]]:
    """The images of light, and of surfaces, that are wanted or that a pass on the picture reads."""
    read = {slot for step in schedule(passes, batch, outputs) for slot in step.run.reads if isinstance(slot, AnySlot)}
    needed = (outputs | read) - (frozenset() if batch.needs_light else {HDR})
    return LIGHT & needed, frozenset(slot for slot in needed if slot.group is SURFACE_OUTPUTS)


def _face_batch(
    batch: ViewBatch, face: Face, outputs: frozenset[AnySlot], settings: ViewSettings, msaa: int, *, transparent: bool
) -> ViewBatch:
    return replace(
        batch,
        requested=face.cameras(batch.requested),
        size=face.size,
        msaa=msaa,
        outputs=outputs,
        settings=settings,
        transparent=transparent or batch.transparent,
        post_light=False,
        atlas=1,
        tile=WHOLE,
        imported={},
    )


def _faces_need_photos(batch: ViewBatch) -> bool:
    """Glass and splats read what is behind them. With what adds or multiplies, a face would keep it in its light."""
    needs = batch.visibility.needs
    return batch.shows_photo and bool(needs & (Needs.REFRACTION | Needs.SPLATS)) and not needs & Needs.BACKGROUND


def _with_photos(pinholes: ViewBatch, batch: ViewBatch, view: LensView, face: Face) -> ViewBatch:
    """Each view gets its photo as that would lie on this face."""
    whole, values = batch.picture_size, pinholes.environment_values.copy()
    pixels = view.pixels_of(face, (face.size[0] // 2, face.size[1] // 2)) + np.multiply(batch.tile[:2], whole)
    columns, rows = np.rint(np.nan_to_num(pixels).clip(0, np.subtract(whole, 1))).astype(np.intp).transpose(2, 0, 1)
    warped = Photos([photos._at_size(number, whole)[rows, columns] for photos, number in batch.photos])
    batch.items.storage.environments.photos[warped._serial] = warped
    records = values.view(ENVIRONMENT_VALUES)[:, 0]
    records["photos"], records["photo"] = warped._serial, np.arange(len(records))
    environment = replace(batch.environment, background=warped)
    return replace(pinholes, environment=environment, environment_values=values, transparent=False)
