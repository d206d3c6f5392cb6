"""What has been drawn immediately on a viewport in this frame.

Each scene is an ordinary shot of instances that live only while its passes are recorded. It is laid over the picture
so far, and the last picture stands in for the viewport's own.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.arrays import F32, Floats, Ints
from ...core.camera import Camera
from ...core.errors import UsageError
from .canvas.stretch import fit
from .culling.batches import Batch
from .culling.draw_list import DrawList
from .culling.viewpoints import Viewpoints
from .device.commands import Attachment, Draw, RenderPass
from .device.pipeline import TargetLayout
from .device.resources import NEAREST_CLAMP, Format, Rect, Sampled, Size, Texture
from .passes.graph import Slot, record, schedule
from .passes.pipelines import PassKind
from .passes.shot import Shot, Sketched, Tally
from .passes.workspace import Workspace
from .shaders.inputs import Inputs
from .storage.environments import RGBA, Environment
from .storage.instances import compact
from .storage.viewports import CameraState, Viewport

if TYPE_CHECKING:
    from .renderer import Renderer

_SCENARIO = -2  # no RID is negative
_MOST_UNSENT_SHOTS = 32  # so that commands do not pile up while no frame is shown


class Objects(NamedTuple):
    """Meshes or lights, with a row for each."""

    bases: Ints
    materials: Ints  # 0 for a mesh's own
    transforms: Floats
    colors: F32 | None = None
    user_matrices: F32 | None = None
    numbers: Ints | None = None  # each one's place in the array that it was submitted in


NOTHING = Objects(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 4, 4), np.float32))


@dataclass(slots=True, eq=False)
class SketchedScene:
    camera: Camera
    environment: Environment
    lights: Objects
    rect: Rect | None  # None: the whole picture
    ends_itself: bool  # at the next call that does not draw into it
    scenario: int = 0  # whose instances are drawn with the first piece
    first_piece: Shot | None = field(default=None, init=False)


class Sketch:
    def __init__(self, renderer: "Renderer", viewport: Viewport) -> None:
        self.scene: SketchedScene | None = None  # that is open
        self._renderer, self._viewport, self._storage = renderer, viewport, renderer.storage
        self._frame: tuple[int, Size] | None = None  # its number and size, from its first call on
        self._picture: Texture | RGBA | None = None  # so far. None: the viewport's own, which is not drawn yet
        self._opaque = False
        self._workspaces: dict[object, Workspace] = {}
        self._used: set[object] = set()
        self._tally, self._shots = Tally(), 0

    def enter(self, frame: int, size: Size) -> None:
        """Come before a scene or a clear. What a frame that was never shown has left is dropped."""
        if not (overlay := self._viewport.overlay).is_blank:
            size = fit(overlay.stretch, size, overlay.density).drawn
        if self._frame not in (None, (frame, size)):
            self.end_frame()
        self._frame = frame, size
        self._settle("Another scene is still open on this viewport. Call its end_scene first.")

    def continues(self, frame: int, rect: Rect | None) -> bool:
        """Whether a scene that ends itself is open in this frame, for this rectangle."""
        scene = self.scene
        return bool(scene and scene.ends_itself and scene.rect == rect and self._frame and self._frame[0] == frame)

    def clear(self, color: RGBA) -> None:
        self._picture = self._renderer.background(Environment(background=color))
        self._opaque = self._picture[3] == 1

    def draw(self, objects: Objects, adapt: Callable[[Batch], Batch] | None = None) -> None:
        """Draw a piece of the open scene. Later pieces lie over it, and are tested against its depth."""
        scene = self.scene
        assert scene
        if adapt and scene.scenario and not scene.first_piece:
            self.draw(NOTHING)
        shot = self._take(scene, objects, adapt, Slot.HDR)
        scene.first_piece = scene.first_piece or shot

    def end_scene(self, objects: Objects) -> None:
        scene, self.scene = self.scene, None
        assert scene
        if not (len(objects.bases) or scene.first_piece or scene.scenario or _has_own_background(scene.environment)):
            return
        shot = self._take(scene, objects, None, Slot.COLOR)
        if _has_own_background(scene.environment):
            self._opaque = (shot.background[3] == 1 or shot.shows_sky) and (scene.rect is None or self._opaque)
        if scene.rect is None:
            self._picture = shot.images[Slot.COLOR]
        else:
            self._copy(shot.images[Slot.COLOR], self._as_texture(), scene.rect)

    def picture(self, *, last: bool) -> Sketched | None:
        """The frame so far, for passes to draw on. Unless this is its `last` use, they get a copy."""
        if self.scene and last and not self.scene.ends_itself:
            self.end_frame()
            raise UsageError("A frame was to be drawn while a scene was open, and is dropped. Call end_scene in it.")
        self._settle("Cannot read a picture while a scene is open. Call end_scene first.")
        if self._frame is None or self._picture is None:
            return None
        picture = self._as_texture()
        if not last:
            picture, whole = self._workspace("copy").texture("picture", picture.size, Format.RGBA8), picture
            self._copy(whole, picture, (0, 0, *picture.size))
        self._renderer.tally.add(self._tally)
        return Sketched(picture, self._opaque)

    def end_frame(self) -> None:
        """Start afresh, and free the memory that this frame did without."""
        shown = self._renderer.picture(self._viewport)
        for key, workspace in list(self._workspaces.items()):
            if key in self._used:
                workspace.trim()
            elif not workspace.holds(shown):
                self._workspaces.pop(key).free()
        self.scene = self._frame = self._picture = None
        self._used, self._tally = set(), Tally()

    def free(self) -> None:
        while self._workspaces:
            self._workspaces.popitem()[1].free()

    def _settle(self, complaint: str) -> None:
        if self.scene and not self.scene.ends_itself:
            raise UsageError(complaint)
        if self.scene:
            self.end_scene(NOTHING)

    def _take(
        self, scene: SketchedScene, objects: Objects, adapt: Callable[[Batch], Batch] | None, output: Slot
    ) -> Shot:
        storage, earlier = self._storage, scene.first_piece
        first = earlier or self._start(scene)
        self._renderer.refresh()
        joined = not earlier and storage.scenarios.get(scene.scenario)
        scenario = scene.scenario if joined else _SCENARIO
        rows = np.sort(storage.instances.rows(storage.instances.allocate(len(objects.bases) + len(scene.lights.bases))))
        try:
            shot = replace(
                first,
                draw_list=self._draw_list(scenario, rows, objects, scene.lights, adapt),
                scenarios=np.array([scenario]),
                outputs=(output,),
                in_pieces=bool(earlier) or output is Slot.HDR,
                resumes=bool(earlier),
                inputs={},
                images={},
            )
            if earlier and not len(objects.bases):
                shot.inputs[Slot.HDR], shot.images[Slot.HDR] = Inputs(), earlier.images[Slot.HDR]
            self._record(shot)
            if joined:  # its lights shine on the later pieces too
                lit = shot.lights.instance
                bases = storage.instances.base[lit]
                scene.lights = Objects(bases, np.zeros_like(bases), storage.instances.precise_transforms(lit))
        finally:
            storage.free_instances(rows)
        return shot

    def _start(self, scene: SketchedScene) -> Shot:
        """All that the pieces of a scene share."""
        assert self._frame
        whole, environment = self._frame[1], scene.environment
        size, own = whole if scene.rect is None else scene.rect[2:], self._renderer.own_shot(self._viewport, whole)
        covers = scene.rect is None and _has_own_background(environment)
        if self._picture is None and not covers:
            self._picture, self._opaque = own.background, own.background[3] == 1 or own.shows_sky
            redrawn = scene.rect is None and scene.scenario == self._viewport.scenario
            if (len(own.draw_list.batch) or own.shows_sky) and not redrawn:
                self._record(own := replace(own, workspace=self._workspace("retained")))
                self._picture = own.images[Slot.COLOR]

        # A scene reads the picture of the one before it, so they take turns with two workspaces.
        under = self._picture
        turn = scene.rect is None and (size, 0) in self._workspaces and self._workspaces[size, 0].holds(under)
        workspace = self._workspace((size, int(turn)) if scene.rect is None else size)
        if _has_own_background(environment):
            under = self._renderer.background(environment)
        elif isinstance(under, Texture) and scene.rect is not None:
            under, source = workspace.texture("backdrop", size, Format.RGBA8), under
            self._copy(source, under, (-scene.rect[0], -scene.rect[1], *whole))
        return replace(
            own,
            workspace=workspace,
            eyes=Viewpoints.of([scene.camera], size),
            camera=CameraState(scene.camera),
            environment=environment,
            background=under if isinstance(under, tuple) else own.background,
            backdrop=under if isinstance(under, Texture) else None,
            size=size,
        )

    def _draw_list(
        self, scenario: int, rows: Ints, objects: Objects, lights: Objects, adapt: Callable[[Batch], Batch] | None
    ) -> DrawList:
        """No other list has these instances, so none of those needs to be made again."""
        storage, table, count = self._storage, self._storage.instances, len(objects.bases)
        for span, each in (compact(rows[:count]), objects), (compact(rows[count:]), lights):
            table.scenario[span], table.base[span], table.material[span] = scenario, each.bases, each.materials
            table.place(span, each.transforms)
        if objects.user_matrices is not None:
            storage.set_user_matrices(rows[:count], objects.user_matrices)
        with storage.queue.profiler.scope("draw list"):
            draw_list = DrawList(storage, (scenario,), adapt)
            draw_list.update()
        draw_list.ties_go_by_instance = True
        numbers = objects.numbers if "NUMBERED" in draw_list.features else None
        if count and (objects.colors is not None or numbers is not None):
            nth = np.searchsorted(rows, draw_list.instance).clip(max=count - 1)
            submitted = rows[nth] == draw_list.instance
            if objects.colors is not None:
                others = 1 if draw_list.tint is None else draw_list.tint
                draw_list.tint = np.where(submitted[:, None], objects.colors.take(nth, axis=0), others)
            if numbers is not None:
                np.copyto(draw_list.numbers, numbers.take(nth), where=submitted)
        return draw_list

    def _record(self, shot: Shot) -> None:
        kit = shot.kit
        others, kit.tally = kit.tally, self._tally
        try:
            record(schedule(self._renderer.passes, shot, shot.outputs), shot)
        finally:
            kit.tally = others
        self._shots += 1
        if self._shots % _MOST_UNSENT_SHOTS == 0:
            kit.queue.submit()

    def _as_texture(self) -> Texture:
        if not isinstance(self._picture, Texture):
            assert self._frame
            cleared = self._workspace("cleared").texture("picture", self._frame[1], Format.RGBA8)
            self._storage.queue.add(RenderPass("clear", (Attachment(cleared, self._picture),), None, ()))
            self._picture = cleared
        return self._picture

    def _copy(self, source: Texture, target: Texture, place: Rect) -> None:
        """What lies outside the target is left out."""
        left, top = max(place[0], 0), max(place[1], 0)
        right, bottom = min(place[0] + place[2], target.size[0]), min(place[1] + place[3], target.size[1])
        if left < right and top < bottom:
            corner = self._workspace("copy").stream("corner", np.array(place[:2], np.int32))
            inputs = Inputs.of(Copy=corner, source=Sampled(source, NEAREST_CLAMP))
            pipeline = self._renderer.pipelines.fullscreen(
                "copy.frag", PassKind.of(inputs, TargetLayout((Format.RGBA8,)))
            )
            draw = Draw(pipeline, (inputs.group,), 3, scissor=(left, top, right - left, bottom - top))
            self._storage.queue.add(RenderPass("copy", (Attachment(target),), None, (draw,)))

    def _workspace(self, key: object) -> Workspace:
        self._used.add(key)
        if key not in self._workspaces:
            self._workspaces[key] = Workspace(self._storage.queue)
        return self._workspaces[key]


def _has_own_background(environment: Environment) -> bool:
    return not isinstance(environment.background, str) or (
        environment.background == "environment" and bool(environment.sky)
    )
