"""Immediate drawing: scenes of submitted meshes, and the plain render commands below them."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from types import TracebackType
from typing import NamedTuple

from numpy.typing import ArrayLike

from ....core.camera import Camera
from ....core.checks import as_choice, as_integer, as_size
from ....core.errors import UsageError
from ....core.frame import Frame
from ....core.guard import guarded
from ....core.rid import RID, RIDLike, as_rid
from ..canvas.stretch import fit
from ..device.resources import Rect, Size
from ..graph.view_batch import ViewBatch
from ..materials.traits import BLEND_MODES, BlendMode
from ..renderer.immediate import ImmediateFrame, ImmediateScene
from ..storage.environments import RGBA, Environment
from ..world.bins import Bin
from ..world.transient import NO_INSTANCES
from .base import reference
from .environments import as_srgb
from .submissions import Submissions, as_lights
from .viewports import ViewportCalls

Light = RIDLike | tuple[RIDLike, ArrayLike]

_CLIP_SPACE = Camera.from_bounds(-1, 1, -1, 1)
_FURTHEST = 1 << 20  # pixels
_CORNERS = {"points": 1, "lines": 2, "triangles": 3}


class ImmediateCalls:
    """Draws on a viewport, for one frame. `frame_number` tells which frame that is."""

    def __init__(self, server: ViewportCalls, viewport: RIDLike, frame_number: Callable[[], int]) -> None:
        self._server, self._guard, self._frame_number = server, server._guard, frame_number
        self.viewport: RID = as_rid(viewport, "viewport RID")
        self._server.viewport_get_size(self.viewport)  # refuses any other RID
        self._clear_color: RGBA | None = None
        self._rect: Rect | None = None
        self._blend_mode: BlendMode | None = None
        self._scene: ImmediateScene | None = None
        self._submissions: Submissions | None = None  # while that is open

    # Scenes

    @guarded
    def begin_scene(
        self,
        camera: Camera,
        environment: RIDLike | None = None,
        lights: Iterable[Light] = (),
        *,
        scenario: RIDLike | None = None,
    ) -> AbstractContextManager[None]:
        """Open a scene, which `end_scene` or the end of a `with` block draws over what is there.

        `lights` are pairs of a light and its transform, or (N, 4, 4) transforms. All three are taken by value.
        With a `scenario`, its instances and lights are part of the scene, and its environment is the default.
        """
        if not isinstance(camera, Camera):
            raise UsageError(f"Expected a Camera, but got {type(camera).__name__}. Make one with Camera.look_at.")
        storage = self._server._storage
        world = reference(scenario, storage.scenarios)
        default = storage.environments.by_row[storage.scenarios.environment.item(RID(world).row)]
        look = default if environment is None else storage.environments[environment]
        scene = ImmediateScene(camera, look, as_lights(storage, lights), self._rect, ends_itself=False, scenario=world)
        self._entered().scene = self._scene = scene
        self._submissions = Submissions(storage)
        return _SceneBlock(self, scene)

    def submit(
        self,
        mesh: RIDLike,
        material: RIDLike | None = None,
        transform: ArrayLike | None = None,
        *,
        color: ArrayLike | None = None,
        user_matrix: ArrayLike | None = None,
    ) -> None:
        """Add a mesh at a transform, or at each of (N, 4, 4). Without a material, it has its surfaces' own.

        `color` is linear, and multiplies the base colour. It and `user_matrix` are one for all, or one each.
        """
        if self._submissions is None:
            raise _outside_a_scene("submit")
        self._submissions.add(mesh, material, transform, color, user_matrix)

    @guarded
    def flush(self) -> None:
        """Draw what has been submitted, with its meshes and materials as they are now. The rest is drawn after it."""
        frame, submissions = self._open("flush")
        if len((objects := submissions.take()).bases):
            frame.draw(objects)

    @guarded
    def end_scene(self) -> None:
        """Cull, sort and draw what has been submitted, in as few instanced draws as its order allows."""
        frame, submissions = self._open("end_scene")
        self._scene = self._submissions = None
        frame.end_scene(submissions.take())

    # Render commands

    def set_clear_color(self, color: ArrayLike | None) -> None:
        """Choose the sRGB colour of `clear`. None, as at first, is the server's default clear colour."""
        self._clear_color = None if color is None else as_srgb(color, "The clear colour")

    @guarded
    def clear(self) -> None:
        """Fill the whole picture with the clear colour."""
        self._entered().clear(self._clear_color or self._server._renderer.clear_color)

    def set_viewport(self, x: int, y: int, width: int, height: int) -> None:
        """Draw later scenes into this rectangle, in pixels from the top left, until `reset_viewport`."""
        size = as_size(
            (width, height), self._server._storage.queue.capabilities.max_texture_size, "The rectangle's size"
        )
        self._set_rect((as_integer(x, "x", -_FURTHEST, _FURTHEST), as_integer(y, "y", -_FURTHEST, _FURTHEST), *size))

    def reset_viewport(self) -> None:
        self._set_rect(None)

    def set_blend_mode(self, mode: BlendMode | None) -> None:
        """Choose how `draw_indexed` blends. None, as at first, leaves it to the material."""
        self._blend_mode = None if mode is None else as_choice(mode, BLEND_MODES, "The blend mode")

    @guarded
    def draw_indexed(
        self,
        mesh: RIDLike,
        material: RIDLike | None = None,
        transform: ArrayLike | None = None,
        *,
        count: int | None = None,
    ) -> None:
        """Draw a mesh now, or the first `count` indices of each of its surfaces.

        In a scene it is seen as the scene is. Outside one, the picture runs from -1 to 1, with no light.
        """
        submissions = Submissions(self._server._storage)
        submissions.add(mesh, material, transform, None, None)
        count = None if count is None else as_integer(count, "count", 0, 2**31 - 1)
        frame = self._frame()
        if self._scene and self._scene is frame.scene:
            self.flush()
        elif not frame.continues(self._frame_number(), self._rect):
            self._entered().scene = ImmediateScene(
                _CLIP_SPACE, Environment(), NO_INSTANCES, self._rect, ends_itself=True
            )
        frame.draw(submissions.take(), _Adaptation(self._blend_mode, count))

    def read(self) -> Frame:
        """The picture as it is now, without waiting for the frame's end."""
        return self._server.viewport_render(self.viewport)

    def _frame(self) -> ImmediateFrame:
        renderer = self._server._renderer
        viewport = renderer.viewports[self.viewport]
        if viewport.immediate is None:

            def own_batch(size: Size) -> ViewBatch:
                return renderer.view_batch(viewport, size)[0]

            passes = partial(renderer.scene_passes, viewport)
            viewport.immediate = ImmediateFrame(renderer.context, renderer.world, passes, own_batch)
        return viewport.immediate

    def _entered(self) -> ImmediateFrame:
        frame, size = self._frame(), self._server.viewport_get_size(self.viewport)
        if size is None:
            raise UsageError(f"{self.viewport!r} has no size. Call viewport_set_size first.")
        overlay = self._server._renderer.viewports[self.viewport].overlay
        frame.enter(
            self._frame_number(), size if overlay.is_blank else fit(overlay.stretch, size, overlay.density).drawn
        )
        return frame

    def _open(self, call: str) -> tuple[ImmediateFrame, Submissions]:
        frame = self._frame()
        if self._submissions is None or self._scene is not frame.scene:  # its frame may have ended
            self._scene = self._submissions = None
            raise _outside_a_scene(call)
        return frame, self._submissions

    def _set_rect(self, rect: Rect | None) -> None:
        if self._scene and self._scene is self._frame().scene:
            raise UsageError("Cannot change the viewport while a scene is open. Do so before begin_scene.")
        self._rect = rect

    def _drop_scene(self) -> None:
        frame = self._frame()
        if frame.scene is self._scene:
            frame.scene = None
        self._scene = self._submissions = None


class _SceneBlock(AbstractContextManager[None]):
    """An exception in the block drops the scene."""

    def __init__(self, renderer: ImmediateCalls, scene: ImmediateScene) -> None:
        self._renderer, self._scene = renderer, scene

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if self._renderer._scene is self._scene:
            self._renderer._drop_scene() if kind else self._renderer.end_scene()


class _Adaptation(NamedTuple):
    """How `draw_indexed` changes each bin."""

    blend_mode: BlendMode | None
    corners: int | None

    def __call__(self, bin: Bin) -> Bin:
        blend_mode, count = self
        if count is not None and (widening := bin.surface.widening):
            count = count // widening.ends.shape[1] * 6  # of its quads
        if count is not None and count < bin.corners:
            bin = bin._replace(corners=count - count % _CORNERS[bin.surface.kind.topology])
        if blend_mode:
            key = bin.shading.key._replace(traits=bin.shading.key.traits.with_blend(blend_mode))
            bin = bin._replace(shading=bin.shading._replace(key=key))
        return bin


def _outside_a_scene(call: str) -> UsageError:
    return UsageError(f"Cannot call {call} outside a scene. Call it between begin_scene and end_scene, in one frame.")
