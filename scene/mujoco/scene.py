"""A MuJoCo model as a scene, or as many worlds, that follows its simulation."""

import inspect
import logging
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from ...core.arrays import F64
from ...core.camera import Camera
from ...core.camera_poses import CameraPoses
from ...core.checks import as_integer, require_keywords
from ...core.errors import UsageError
from ...core.frame import Frame
from ...core.guard import guard_of, guarded
from ...core.rid import RID
from ..formats.mjcf import cube_maps
from ..formats.mjcf.cameras import free_camera
from ..formats.mjcf.compiled import GeomType, MjModel, TextureType, library, texture_pixels
from ..formats.mjcf.nodes import DEFAULT_GROUPS, MAX_SEGMENTS, FlatModel, world_poses
from ..model.tangents import add_tangents
from ..nodes.cameras import CameraLike, cameras_of
from ..nodes.node import Node
from ..nodes.node_array import NodeArray
from ..scene import Scene
from ..worlds.worlds import MAX_WORLDS, Worlds
from .changes import ModelChanges

if TYPE_CHECKING:
    from ...servers.rendering.world.snapshots import Snapshot
    from ..application.layers import Application

logger = logging.getLogger("vitrail")

MujocoCameras = CameraLike | int | Sequence[CameraLike | int] | NodeArray
_RENDER_KEYWORDS = [name for name in inspect.signature(Scene.render).parameters if name != "up"][2:]


class MujocoScene:
    """Draws a `mujoco.MjModel`, and needs the `mujoco` extra. The `id` output is a geom's number plus 1.

    `scene` is an ordinary Z-up scene. With `worlds`, it shows the first of them.
    """

    scene: Scene
    geoms: NodeArray  # the nodes of each kind, by MuJoCo's numbers and names
    bodies: NodeArray  # which are empty, for hanging things from
    cameras: NodeArray
    lights: NodeArray
    headlight: Node  # each `render` turns it as the camera is turned

    def __init__(
        self,
        main: "Application",
        model: object,
        *,
        worlds: int | None = None,
        groups: Collection[int] = DEFAULT_GROUPS,
        site_groups: Collection[int] = (),
        segments: int | None = None,
    ) -> None:
        """Geoms in `groups` show, and sites in `site_groups`.

        Round shapes have `segments` sides, or else the model's `numslices`.
        """
        self._model: MjModel = getattr(model, "ptr", model)  # dm_control wraps it
        if not isinstance(self._model, library().MjModel):
            raise UsageError(f"model is of type {type(model).__name__}. Pass a mujoco.MjModel.")
        if not hasattr(main, "create_scene"):
            raise UsageError(f"main is of type {type(main).__name__}. Pass what Main.setup returned.")
        self._count = None if worlds is None else as_integer(worlds, "worlds", 1, MAX_WORLDS)
        groups, site_groups = _as_groups(groups, "groups"), _as_groups(site_groups, "site_groups")
        segments = None if segments is None else as_integer(segments, "segments", 3, MAX_SEGMENTS)
        self._kinds = ("geom", *["site"] * bool(site_groups), "body", "cam", "light")
        flat = FlatModel(self._model, self._kinds, groups, site_groups, segments)
        add_tangents(flat.model)
        if self._model.nflex:
            logger.warning("The flexes of the model '%s' are not drawn.", flat.model.name)
        self._worlds: Worlds | None = None
        self._guard, self.scene = guard_of(main.rendering_server), main.create_scene(up="z")
        try:
            self._build(flat)
            shown = {"geom": groups, **({"site": site_groups} if site_groups else {})}
            self._changes = ModelChanges(self._model, flat, self.scene, shown)
        except BaseException:
            self.free()
            raise

    def __repr__(self) -> str:
        return f"MujocoScene({self.scene!r}, worlds={self._count})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    def free(self) -> None:
        """Free the scene and its worlds. Calling it again does nothing."""
        self.scene.free()

    @property
    @guarded
    def worlds(self) -> Worlds | None:
        """For colours, lights and backgrounds that differ by world. They copy `scene` as it is at their first use."""
        if self._worlds is None and self._count is not None:
            self._worlds = worlds = self.scene.replicate(self._count)
            self._replicated, self._checked_at = worlds._serials, self.scene._sync.nodes.version
            self._posed_in_worlds, self._headlights = worlds[self._posed], worlds[self.headlight]
        return self._worlds

    @guarded
    def update(self, data: object) -> None:
        """Take the poses of an `MjData` after `mj_step` or `mj_forward`. With `worlds`, pass one for each, or for all.

        It also follows changes to the model: to sizes, colours, materials, lights and lenses.
        """
        poses, worlds = self._poses_of(data), self.worlds
        self._changes.follow(worlds)
        poses[:, : len(self._changes.scales), :3, :3] *= self._changes.scales[:, None]
        if worlds is not None:
            self._posed_in_worlds.transforms = poses
        self._posed.transforms = poses[0]

    @guarded
    def update_texture(self, texture: int) -> None:
        """Take the pixels that the model now has for the texture of this number, as `mjr_uploadTexture` does."""
        self.scene._sync.alive()
        if not self._model.ntex:
            raise UsageError("The model has no textures. Add one to its assets, and make a new MujocoScene.")
        texture = as_integer(texture, "The texture's number", 0, self._model.ntex - 1)
        self._changes.appearance.follow_texture(texture, self._worlds)
        if texture == self._skybox:
            self.scene._environment.replace_own_sky(self._create_sky(texture))

    @guarded
    def render(
        self,
        camera: MujocoCameras | None = None,
        *,
        size: tuple[int, int] | None = None,
        outputs: Sequence[str] = ("color",),
        **options: Any,
    ) -> Frame:
        """As `Scene.render`, or `Worlds.render`. `camera` may also be a number, and is by default MuJoCo's free one."""
        require_keywords(options, _RENDER_KEYWORDS, "render")
        chosen, worlds = self._camera(camera), self.worlds
        if worlds is None:
            if isinstance(lens := cameras_of(self.scene._sync, chosen), Camera):
                self.headlight.transform = lens.transform
            elif isinstance(lens, Sequence) and self.headlight.visible:
                raise UsageError("The headlight follows one camera at a time. Call render for each, or hide it.")
            return self.scene.render(lens, size=size, outputs=outputs, **options)
        self._warn_if_outdated()
        cameras = worlds._cameras(chosen)
        self._headlights.transforms = (
            cameras.poses if isinstance(cameras, CameraPoses) else [each.transform for each in cameras]
        )
        return worlds.render(cameras, size=size, outputs=outputs, **options)

    @guarded
    def snapshot(self, camera: MujocoCameras | None = None) -> "Snapshot":
        """As `Scene.snapshot`, for `render(flow_to=...)`. The camera is given as to `render`."""
        return (self.worlds or self.scene).snapshot(None if camera is None else self._camera(camera))

    @guarded
    def _build(self, flat: FlatModel) -> None:
        scene, model, server = self.scene, self._model, self.scene.server
        scene._name = flat.model.name
        scene._place_loaded(flat.model, None, None)
        nodes = {kind: scene.nodes[places.start : places.stop] for kind, places in flat.ranges.items()}
        self.geoms, self.bodies, self.cameras, self.lights = (nodes[kind] for kind in ("geom", "body", "cam", "light"))
        self.headlight, self._posed = nodes["headlight"][0], scene.nodes[: flat.ranges["headlight"].start]
        self._switch_shadows_off()
        self._free_camera = free_camera(model)

        self._skybox = next(iter(np.flatnonzero(model.tex_type == TextureType.SKYBOX.value).tolist()), None)
        scene._environment.own_sky = sky = None if self._skybox is None else self._create_sky(self._skybox)
        scene.set_environment(sky, background="environment" if sky else (0, 0, 0), tonemap="linear", shadows=True)
        server.environment_set_ambient_light(scene.environment, flat.lighting.ambient)

    def _create_sky(self, texture: int) -> RID:
        panorama = cube_maps.panorama(texture_pixels(self._model, texture))
        return self.scene.server.sky_create(panorama, label="skybox", lighting=False)

    def _switch_shadows_off(self) -> None:
        """For those that say so, and for endless planes, which would spread the shadow maps thin."""
        model = self._model
        is_endless = (model.geom_type == GeomType.PLANE.value) & ~model.geom_size[:, :2].all(axis=1)
        instances = self.geoms.instances[is_endless | ~np.asarray(getattr(model, "geom_castshadow", True), np.bool_)]
        self.scene.server.instances_set_cast_shadows_setting(instances[instances != 0], "off")

    def _warn_if_outdated(self) -> None:
        nodes = self.scene._sync.nodes
        if self._checked_at != nodes.version:
            if not np.array_equal(serials := nodes.serials[nodes.listed()], self._replicated):
                logger.warning("The worlds lack nodes that were added or freed since their first use. Do that before.")
            self._replicated, self._checked_at = serials, nodes.version

    def _poses_of(self, data: object) -> F64:
        datas = list(data) if isinstance(data, Iterable) else [data]
        if datas and type(datas[0]).__module__.startswith("mujoco.mjx"):
            raise UsageError(
                "This is MJX's Data, which lacks the poses of lights. Pass the MjData that mjx.get_data(model, data) "
                "gives, after mujoco.mj_camlight(model, each) has posed them."
            )
        if len(datas) not in (1, count := self._count or 1):
            raise UsageError(f"There are {len(datas):,} MjData for {count:,} worlds. Pass one, or one for each.")
        try:
            poses = world_poses(self._kinds, datas)
        except (AttributeError, TypeError):
            raise UsageError(f"Cannot take poses from {data!r:.80}. Pass a mujoco.MjData, or a list of them.") from None
        except ValueError:  # their arrays differ in size
            poses = None
        if poses is None or poses.shape[1] != len(self._posed):
            raise UsageError("This MjData is of another model. Pass one that was made from the scene's.")
        if not poses[:, :, 2, :3].any(axis=2).all():
            raise UsageError("This MjData has no poses yet. Call mujoco.mj_forward or mj_step on it first.")
        if not (is_finite := np.isfinite(poses).all(axis=(1, 2, 3))).all():
            which = f"number {is_finite.argmin()}" if len(datas) > 1 else "here"
            raise UsageError(f"The MjData {which} has poses that are not finite: its simulation diverged. Reset it.")
        return poses

    def _camera(self, camera: MujocoCameras | None) -> CameraLike | Sequence[CameraLike] | NodeArray:
        """With nodes in place of numbers."""
        if isinstance(camera, list | tuple):
            return list(map(self._one_camera, camera))
        return self._one_camera(cast("CameraLike | int | None", camera))  # a `NodeArray` or `CameraPoses` passes too

    def _one_camera(self, camera: CameraLike | int | None) -> CameraLike:
        if camera is None:
            camera = int(getattr(self._model.vis.global_, "cameraid", -1))
        if isinstance(camera, int | np.integer):
            number = as_integer(camera, "The camera's number", -1, len(self.cameras) - 1)
            return self._free_camera if number < 0 else self.cameras[number]
        return camera


def _as_groups(value: object, name: str) -> list[int]:
    if not isinstance(value, Collection) or isinstance(value, str | bytes):
        raise UsageError(f"{name} is {value!r}. Pass the numbers of groups, such as (0, 1, 2).")
    return [as_integer(each, f"A number in {name}", 0, 5) for each in value]
