"""The copies of a scene: one forest of nodes, whose instances are dealt out to a scenario for each world."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F64, Array, Ints
from ...core.camera import Camera
from ...core.camera_poses import CameraPoses, as_cameras
from ...core.checks import POSITIVE, as_array, as_integer, as_number, require_keywords
from ...core.errors import UsageError
from ...core.frame import Frame
from ...core.guard import guard_of, guarded
from ...core.rid import RIDArray
from ...servers.rendering.server import companion
from ...servers.rendering.storage.particles import MAX_SECONDS
from ..model import NONE
from ..nodes.cameras import CameraLike, camera_node, camera_of
from ..nodes.capture import capture
from ..nodes.node import Node, row_of
from ..nodes.node_array import NodeArray
from ..nodes.property_array import of_property, read_only
from ..nodes.slots import positions_in
from ..nodes.sync import FIRST_SERVER_ID, NodeSync
from ..offscreen import OffscreenViewport, Progress, Sampling, picture_size
from ..rids import free_living
from ..skies.environment import EnvironmentSettings, SceneEnvironment
from .world_nodes import WorldNodes

if TYPE_CHECKING:
    from ...servers.rendering.world.snapshots import Snapshot

MAX_WORLDS = 1 << 16
MAX_NODES = 1 << 22  # of all worlds together

# What may differ by world: the keyword of `environments_copy`, and the one of `render` that beats it.
_LOOKS = {
    "backgrounds": ("backgrounds", "background"),
    "ambient_colors": ("ambient_colors", None),
    "exposures": ("exposures", "exposure"),
    "environment_rotations": ("sky_rotations", "environment_rotation"),
    "environment_strengths": ("sky_energies", "environment_strength"),
}


class Worlds:
    """Made by `Scene.replicate`. No world sees or shades another, and all share meshes, materials and draws.

    They have the scene's nodes as those were then, and its environment as it is now. They are freed with it.
    """

    # A slip such as `worlds.background = ...` must not pass in silence.
    __slots__ = (
        *("_environment", "_environments", "_frame_camera", "_guard", "_lights", "_looks", "_rows", "_scenarios"),
        *("_serials", "_server", "_source", "_sync", "__weakref__"),
    )

    def __init__(
        self, source: NodeSync, environment: SceneEnvironment, frame_camera: Callable[[float], Camera], count: int
    ) -> None:
        rows = source.alive().nodes.listed()
        count = as_integer(count, "The number of worlds", 1, min(MAX_WORLDS, MAX_NODES // max(len(rows), 1)))
        self._source, self._environment, self._frame_camera = source, environment, frame_camera
        self._server, self._guard = source.server, guard_of(source.server)
        self._serials = source.nodes.serials[rows]  # which rise
        self._looks: dict[str, F64] = {}
        self._sync = NodeSync(self._server, source.up)
        self._sync.freed_message = "These worlds have been freed, or their scene has. Replicate it again."
        self._scenarios = self._environments = np.zeros(0, np.int64)
        try:
            self._populate(rows, count)
        except BaseException:
            self.free()
            raise

    def __repr__(self) -> str:
        return f"Worlds({'freed' if self.freed else f'{len(self):,} of {len(self._serials):,} nodes'})"

    def __len__(self) -> int:
        return len(self._scenarios)

    def __getitem__(self, nodes: Node | NodeArray | str | Sequence[Node | str]) -> WorldNodes:
        """The copies of some of the scene's nodes, or of those with these names. Keep it, to spare the look-up."""
        places = self._places(nodes)
        return WorldNodes(NodeArray(self._sync, (rows := self._rows[:, places]).ravel()), self._lights[rows])

    __iter__ = None  # or Python would loop by `__getitem__`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    @property
    def freed(self) -> bool:
        return self._sync.freed

    @guarded
    def free(self) -> None:
        """Give the copies back to the server. Calling it again does nothing."""
        if not self.freed:
            self._sync.close()
            free_living(self._server, np.concatenate([self._scenarios, self._environments]))

    @property
    def scenarios(self) -> RIDArray:
        """One for each world, for the server's calls. Their environments are brought up to date by each `render`."""
        self._sync.alive()
        return read_only(self._scenarios.view())

    # What differs by world. Each is None until it is set, and the scene's own value holds.

    @property
    def backgrounds(self) -> F64 | None:
        """(N, 3 or 4) sRGB colours."""
        return self._look("backgrounds")

    @backgrounds.setter
    def backgrounds(self, value: ArrayLike | None) -> None:
        self._set_look("backgrounds", value, 1)

    @property
    def ambient_colors(self) -> F64 | None:
        """(N, 3): linear light from all sides."""
        return self._look("ambient_colors")

    @ambient_colors.setter
    def ambient_colors(self, value: ArrayLike | None) -> None:
        self._set_look("ambient_colors", value, 1)

    @property
    def exposures(self) -> F64 | None:
        return self._look("exposures")

    @exposures.setter
    def exposures(self, value: ArrayLike | None) -> None:
        self._set_look("exposures", value, 0)

    @property
    def environment_rotations(self) -> F64 | None:
        """Of the sky, in degrees about the scene's up."""
        return self._look("environment_rotations")

    @environment_rotations.setter
    def environment_rotations(self, value: ArrayLike | None) -> None:
        self._set_look("environment_rotations", value, 0)

    @property
    def environment_strengths(self) -> F64 | None:
        return self._look("environment_strengths")

    @environment_strengths.setter
    def environment_strengths(self, value: ArrayLike | None) -> None:
        self._set_look("environment_strengths", value, 0)

    @guarded
    def advance(self, seconds: float) -> None:
        """Move the players and particles of all worlds on."""
        self._sync.alive()
        seconds = as_number(seconds, "seconds", POSITIVE)
        for table in self._sync.players.tables.values():
            table.advance(seconds)
        self._sync.emitters.advance(min(seconds, MAX_SECONDS))

    @guarded
    def render(
        self,
        camera: CameraLike | Sequence[CameraLike] | NodeArray | None = None,
        *,
        size: tuple[int, int] | None = None,
        outputs: Sequence[str] = ("color",),
        msaa: int = 4,
        samples: int = 0,
        seed: int = 0,
        denoise: bool = True,
        progress: Progress = True,
        out: Mapping[str, Array] | None = None,
        flow_to: "Snapshot | None" = None,
        **look: Any,
    ) -> Frame:
        """A picture of each world, as `Scene.render` draws it. The arrays lead with their number.

        A node with a camera, or its name, stands for its copy in each world. A `Camera` serves all. A list of
        those, or `CameraPoses`, has one for each. `look` is the keywords of `Scene.set_environment`, for this call.
        """
        self._sync.alive()
        require_keywords(look, EnvironmentSettings._fields, "render")
        if camera is None:
            size = picture_size(size, None)
            camera = self._frame_camera(size[0] / size[1])
        cameras = self._cameras(camera)
        size = picture_size(size, cameras)
        with self._environment.overridden(look):
            self._send_looks({name: values for name, values in self._looks.items() if _LOOKS[name][1] not in look})
            self._sync.lights.cast_shadows(bool(self._environment.applied.shadows))
            viewport = companion(self._server, OffscreenViewport)
            sampling = Sampling(samples, seed, denoise, progress)
            return viewport.draw(self._scenarios, cameras, size, msaa, outputs, out, flow_to, sampling)

    @guarded
    def snapshot(self, camera: CameraLike | Sequence[CameraLike] | NodeArray | None = None) -> "Snapshot":
        """As `Scene.snapshot`, of all worlds. The camera is given as to `render`."""
        self._sync.alive()
        return self._server.scenario_get_snapshot(self._scenarios, None if camera is None else self._cameras(camera))

    def _populate(self, originals: Ints, count: int) -> None:
        server, sync = self._server, self._sync
        self._scenarios = server.scenarios_create(count, first_id=FIRST_SERVER_ID)
        self._environments = server.environments_create(count)
        server.scenarios_set_environments(self._scenarios, self._environments)
        self._send_looks({})
        prefab = capture(self._source, originals)
        prefab.columns["ids"] = self._source.nodes.ids[originals]
        with sync.adding():
            self._rows = sync.spawn(prefab, np.full(count, NONE))
        self._lights = sync.lights.by_row(sync.nodes.end)
        instances = np.hstack([sync.nodes.instance[self._rows], sync.nodes.light_instance[self._rows]])
        server.instances_set_scenario(instances[instances != 0], self._scenarios[instances.nonzero()[0]])

    def _places(self, nodes: object) -> Ints:
        """Where the scene's nodes are in each line of `_rows`. One node gives an array of no dimensions."""
        self._sync.alive()
        source = self._source
        if isinstance(nodes, NodeArray) and nodes._sync is source:
            rows = nodes._rows
        elif isinstance(nodes, list | tuple):
            rows = np.array([row_of(each, source, "An item of the list") for each in nodes], np.intp)
        else:
            rows = np.array(row_of(nodes, source, "The index of the worlds"))
        places = positions_in(self._serials, np.asarray(source.nodes.serials[rows]))
        if (places == NONE).any():
            name = source.nodes.names[rows.flat[places.argmin()]]
            raise UsageError(f"The node {name!r} was added after these worlds were made. Replicate the scene again.")
        return places

    def _cameras(self, camera: object) -> Sequence[Camera]:
        if isinstance(camera, Node | str):
            rows = self._rows[:, self._camera_place(camera)]
            return CameraPoses(camera_of(self._sync, Node(self._sync, rows.item(0))), self._sync.world(rows))
        if isinstance(camera, Camera):
            return CameraPoses(camera, np.broadcast_to(camera.transform, (len(self), 4, 4)))
        given = camera if isinstance(camera, NodeArray | list | tuple) else as_cameras(camera, None)
        if len(given) != len(self):
            raise UsageError(f"There are {len(given):,} cameras for {len(self):,} worlds. Pass one, or one for each.")
        if isinstance(given, CameraPoses):
            return given
        return as_cameras(list(map(self._camera_in_world, self._rows, given)), None)

    def _camera_in_world(self, rows: Ints, camera: object) -> object:
        if not isinstance(camera, Node | str):
            return camera
        return camera_of(self._sync, Node(self._sync, rows[self._camera_place(camera)].item()))

    def _camera_place(self, camera: Node | str) -> Ints:
        return self._places(camera_node(self._source, camera))

    def _look(self, name: str) -> F64 | None:
        return of_property(self, name, self._looks[name].copy()) if name in self._looks else None

    @guarded
    def _set_look(self, name: str, value: ArrayLike | None, dimensions: int) -> None:
        """One world's value has so many dimensions."""
        self._sync.alive()
        looks = {key: values for key, values in self._looks.items() if key != name}
        given = {} if value is None else {name: as_array(value, name)}
        self._send_looks({**looks, **given})  # which checks it
        for array in given.values():
            looks[name] = np.broadcast_to(array, (len(self), *array.shape[array.ndim - dimensions :])).astype(float)
        self._looks = looks

    def _send_looks(self, looks: Mapping[str, Array]) -> None:
        keywords = {_LOOKS[name][0]: values for name, values in looks.items()}
        self._server.environments_copy(self._environments, self._environment.rid, **keywords)
