"""What has been drawn immediately on a viewport in this frame.

Each scene is an ordinary view batch, of a table of items of its own. It is laid
over the picture so far, and the viewport's own frame imports the last picture.
"""

from collections.abc import Callable, Sequence
from dataclasses import field, replace

import numpy as np

from ....core.camera import Camera
from ....core.dataclass import dataclass
from ....core.errors import UsageError
from ....core.lenses import lens_of
from ....core.rid import RID
from ..device.commands import Attachment
from ..device.resources import Format, Rect, Size, Texture
from ..graph.context import FrameStats, RenderContext
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.resources import ResourcePool, TextureSpec
from ..graph.slots import COLOR, IS_OPAQUE, AnySlot, SlotValues, value_of
from ..graph.view_batch import ViewBatch, on_8_bit_grid
from ..passes.scene_targets import BACKDROP, SCENE, SceneTargets
from ..storage.environments import RGBA, Environment
from ..world.cameras import CameraArray
from ..world.transient import NO_INSTANCES, InstanceArrays
from ..world.visibility import CullSettings
from ..world.world import World, allowing_overflow
from .immediate_parts import Adapt, Parts
from .retained import RetainedFrame
from .splitting import record_batch

_MOST_UNSENT_BATCHES = 32  # so that commands do not pile up while no frame is shown


@dataclass(slots=True, eq=False)
class ImmediateScene:
    """What `begin_scene` was given. A scene may be drawn in several view batches, into the same targets."""

    camera: Camera
    environment: Environment
    lights: InstanceArrays
    rect: Rect | None  # None: the whole picture
    ends_itself: bool  # at the next call that does not draw into it
    scenario: int = 0  # whose instances are drawn with the first batch
    started: tuple[ViewBatch, ResourcePool, SceneTargets] | None = field(default=None, init=False)


class ImmediateFrame:
    """The picture so far. `viewport_batch` gives the viewport's own view batch at a size."""

    def __init__(
        self,
        context: RenderContext,
        world: World,
        passes: Callable[[ViewBatch], Sequence[Pass]],
        viewport_batch: Callable[[Size], ViewBatch],
    ) -> None:
        self.scene: ImmediateScene | None = None  # that is open
        self._context, self._passes, self._viewport_batch = context, passes, viewport_batch
        self._parts = Parts(context, world)
        self._frame: tuple[int, Size] | None = None  # its number and size, from its first call on
        self._picture: Texture | RGBA | None = None  # None: the viewport's own, which is not drawn yet
        self._shown: Texture | None = None  # by the viewport, in the frame before
        self._opaque = False
        self._pools: dict[object, ResourcePool] = {}
        self._used: set[object] = set()
        self._stats, self._batches = FrameStats(), 0

    def enter(self, frame: int, size: Size) -> None:
        """Come before a scene or a clear. What a frame that was never shown has left is dropped."""
        if self._frame not in (None, (frame, size)):
            self.end_frame(self._shown)
        self._frame = frame, size
        self._settle("Another scene is still open on this viewport. Call its end_scene first.")

    def continues(self, frame: int, rect: Rect | None) -> bool:
        """Whether a scene that ends itself is open in this frame, for this rectangle."""
        scene = self.scene
        return bool(scene and scene.ends_itself and scene.rect == rect and self._frame and self._frame[0] == frame)

    @property
    def is_begun(self) -> bool:
        """Whether anything has been drawn or cleared in this frame."""
        return self._picture is not None

    def clear(self, color: RGBA) -> None:
        red, green, blue, alpha = on_8_bit_grid(np.array(color)).tolist()
        self._picture, self._opaque = (red, green, blue, alpha), alpha == 1

    def draw(self, instances: InstanceArrays, adapt: Adapt | None = None) -> None:
        """Draw a part of the open scene. Later parts lie over it, and are tested against its depth."""
        scene = self.scene
        assert scene
        if lens_of(scene.camera):
            raise UsageError(
                "A scene through a lens is drawn in one piece, so it cannot flush or change its render state. "
                "Submit all and call end_scene, or make instances on the server."
            )
        if adapt and scene.scenario and not scene.started:
            self.draw(NO_INSTANCES)
        self._draw_scene(scene, instances, adapt, SCENE)

    def end_scene(self, instances: InstanceArrays) -> None:
        scene, self.scene = self.scene, None
        assert scene
        if not (len(instances.bases) or scene.started or scene.scenario or scene.environment.has_background):
            return
        batch, slots = self._draw_scene(scene, instances, None, COLOR)
        if scene.environment.has_background:
            self._opaque = batch.is_opaque and (scene.rect is None or self._opaque)
        if scene.rect is None:
            self._picture = value_of(slots, COLOR)
        else:
            self._blit(value_of(slots, COLOR), Attachment(self._as_texture()), scene.rect)

    def picture(self, size: Size, *, last: bool) -> SlotValues:
        """The frame so far, for a batch of this size to import. Unless this is its `last` use, that gets a copy."""
        if self.scene and last and not self.scene.ends_itself:
            self.end_frame(self._shown)
            raise UsageError("A frame was to be drawn while a scene was open, and is dropped. Call end_scene in it.")
        self._settle("Cannot read a picture while a scene is open. Call end_scene first.")
        if self._frame is None or self._picture is None or self._frame[1] != size:
            return {}
        picture = self._as_texture()
        if not last:
            picture = self._blit(picture, Attachment(self._picture_in("copy", size)), None)
        self._context.stats.add(self._stats)
        return {COLOR: picture, IS_OPAQUE: self._opaque}

    def end_frame(self, shown: Texture | None) -> None:
        """Start afresh, and free the memory that this frame did without."""
        for key, pool in list(self._pools.items()):
            if key in self._used:
                pool.trim()
            elif not pool.holds(shown):
                self._pools.pop(key).free()
        self._parts.end_frame()
        self.scene = self._frame = self._picture = None
        self._shown, self._used, self._stats = shown, set(), FrameStats()

    def free(self) -> None:
        while self._pools:
            self._pools.popitem()[1].free()

    def _settle(self, complaint: str) -> None:
        if self.scene and not self.scene.ends_itself:
            raise UsageError(complaint)
        if self.scene:
            self.end_scene(NO_INSTANCES)

    @allowing_overflow
    def _draw_scene(
        self, scene: ImmediateScene, instances: InstanceArrays, adapt: Adapt | None, output: AnySlot
    ) -> tuple[ViewBatch, SlotValues]:
        first, pool = scene.started[:2] if scene.started else self._start(scene)
        imported = {**first.imported, SCENE: scene.started[2]} if scene.started else first.imported
        joins = not scene.started and self._context.storage.scenarios.alive(np.array([scene.scenario]))[0]
        with self._parts.drawing(RID(scene.scenario).row * joins, instances, scene.lights, adapt, pool) as part:
            batch = replace(first, items=part.items, outputs=frozenset((output,)), imported=imported)
            if output is SCENE and not scene.started:
                # Any later part may bring lines, and all parts must give a face the same depth.
                first = replace(first, requested=_settled(first.requested, batch.cameras), offsets_faces=True)
                batch = replace(batch, requested=first.requested, offsets_faces=True)
            slots = self._record(batch, part.frame)
            if joins and output is SCENE:  # its lights shine on the later parts too
                lit, table = batch.visibility.scenario_lights.instance, part.items.instances
                scene.lights = InstanceArrays(table.base[lit], 0 * lit, table.precise_transforms(lit))
        if output is SCENE:
            scene.started = first, pool, value_of(slots, SCENE)
        return batch, slots

    def _start(self, scene: ImmediateScene) -> tuple[ViewBatch, ResourcePool]:
        """All that the parts of a scene share."""
        assert self._frame
        whole, environment = self._frame[1], scene.environment
        size, retained = whole if scene.rect is None else scene.rect[2:], self._viewport_batch(whole)
        if self._picture is None and not (scene.rect is None and environment.has_background):
            self._picture, self._opaque = retained.background, retained.is_opaque
            redrawn = scene.rect is None and scene.scenario and RID(scene.scenario).row == retained.scenarios[0]
            if (retained.visibility.needs or retained.environment.shows_sky or retained.shows_photo) and not redrawn:
                self._picture = value_of(
                    self._record(retained, RetainedFrame(self._context, self._pool("retained"))), COLOR
                )

        # A scene reads the picture of the one before it, so they take turns with two pools.
        under = None if environment.has_background else self._picture
        turn = scene.rect is None and (size, 0) in self._pools and self._pools[size, 0].holds(self._picture)
        pool = self._pool((size, int(turn)) if scene.rect is None else size)
        if isinstance(under, Texture) and scene.rect is not None:
            backdrop = Attachment(pool.texture("backdrop", TextureSpec(size, Format.RGBA8)))
            under = self._blit(under, backdrop, (-scene.rect[0], -scene.rect[1], *whole))
        if not environment.has_background:
            environment = replace(environment, background=under if isinstance(under, tuple) else retained.background)
        batch = replace(
            retained,
            requested=CameraArray.of([scene.camera], size),
            scenarios=np.zeros(1, np.int64),
            environment=environment,
            environment_values=environment.values().view(np.uint8)[None],
            transparent=False,
            culling=CullSettings(),
            size=size,
            imported={BACKDROP: under} if isinstance(under, Texture) else {},
        )
        return batch, pool

    def _record(self, batch: ViewBatch, frame: RetainedFrame) -> SlotValues:
        context, passes = self._context, self._passes(batch)
        others, context.stats = context.stats, self._stats
        try:
            frame.begin()
            slots = record_batch(context, frame, passes, batch, batch.outputs)
        finally:
            context.stats = others
        self._batches += 1
        if self._batches % _MOST_UNSENT_BATCHES == 0:
            context.queue.submit()
        return slots

    def _as_texture(self) -> Texture:
        if not isinstance(self._picture, Texture):
            assert self._frame
            cleared, encoder = self._picture_in("cleared", self._frame[1]), self._encoder()
            encoder.render([Attachment(cleared, self._picture)], None, [], "clear")
            encoder.flush()
            self._picture = cleared
        return self._picture

    def _blit(self, source: Texture, target: Attachment, place: Rect | None) -> Texture:
        encoder = self._encoder()
        encoder.blit(source, target, place, label="copy")
        encoder.flush()
        return target.texture

    def _encoder(self) -> Encoder:
        assert self._frame
        return Encoder(self._context, self._pool("copy"), self._viewport_batch(self._frame[1]), {})

    def _picture_in(self, key: str, size: Size) -> Texture:
        return self._pool(key).texture("picture", TextureSpec(size, Format.RGBA8))

    def _pool(self, key: object) -> ResourcePool:
        self._used.add(key)
        if key not in self._pools:
            self._pools[key] = ResourcePool(self._context.queue, self._context.shared_textures)
        return self._pools[key]


def _settled(requested: CameraArray, fitted: CameraArray) -> CameraArray:
    """The parts of a scene share a depth buffer, so their planes are fixed by the first, with room for the others."""
    far = requested.opened.ranges[:, 1] if requested.perspective else np.maximum(requested.ranges, fitted.ranges)[:, 1]
    return replace(requested, ranges=np.array((np.minimum(requested.ranges, fitted.ranges)[:, 0], far)).T, unset=None)
