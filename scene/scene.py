"""A scene: nodes in a scenario of their own, which can be posed, added to and drawn."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import F64, Array, Ints
from ..core.camera import Camera
from ..core.checks import (
    POSITIVE,
    as_array,
    as_choice,
    as_integer,
    as_integers,
    as_number,
    as_transforms,
    require_keywords,
    require_type,
)
from ..core.errors import UsageError
from ..core.frame import Frame
from ..core.guard import guard_of, guarded
from ..core.rid import RID
from ..core.up import Up, as_up
from ..servers.rendering.server import RenderingServer, companion
from ..servers.rendering.storage.instances import ALL_LAYERS
from ..servers.rendering.storage.particles import MAX_SECONDS
from ..servers.rendering.storage.procedural_sky import ProceduralSky
from .files import PathLike
from .keyframes import Keyframes, add_player
from .model import NONE, Model
from .model.animation import AnimationInfo
from .nodes.cameras import CameraLike, camera_node, camera_of, cameras_of
from .nodes.instancing import copy_scene, copy_subtree
from .nodes.model_instance import ModelInstance
from .nodes.node import Node, row_of
from .nodes.node_array import NodeArray
from .nodes.player import AnimationPlayer
from .nodes.sync import NodeSync
from .nodes.table import MAX_ID
from .nodes.variants import apply_variant, variant_names
from .offscreen import OffscreenViewport, Progress, Sampling, picture_size
from .picking import OUTPUTS, Hit, pick
from .placing import FilePlacing, blamed_on_file, index_of, model_file
from .prefab_cache import ModelFile, PrefabCache
from .references import DEFAULT_ROOTS, Roots
from .skies.cache import SkyCache
from .skies.environment import Background, EnvironmentSettings, SceneEnvironment, Tonemap
from .skies.panorama import forget_panoramas

if TYPE_CHECKING:
    from ..core.labels import Labels
    from ..core.rays import RayHits
    from ..servers.rendering.world.snapshots import Snapshot
    from .worlds.worlds import Worlds

logger = logging.getLogger("vitrail")


class _Default(Enum):
    """Stands for a keyword of `render` that was left out, since None means no environment."""

    AS_SET = "as set"

    def __repr__(self) -> str:
        return self.name


AS_SET = _Default.AS_SET


def free_scenes(server: RenderingServer) -> None:
    """Free the scenes that a server still has, before it is closed."""
    for scene in list(companion(server, _scenes)):
        scene.free()
    forget_panoramas()


def _scenes(_: RenderingServer) -> set["Scene"]:
    return set()


class Scene(FilePlacing):
    """Made by `Main.load_scene` or `Main.create_scene`. It holds its memory until `free`, or the end of a `with`."""

    def __init__(self, server: RenderingServer, roots: Roots = DEFAULT_ROOTS, up: Up = "y") -> None:
        self._server, self._roots, self._guard = server, roots, guard_of(server)
        self._name = "scene"
        self._path: Path | None = None
        self._loaded: ModelInstance | None = None  # unless the scene began empty
        self._advanced_by_user, self._window_frame = False, NONE
        self._bounds: tuple[int, F64 | None] = (0, None)
        self._worlds: list[Worlds] = []
        self._open(as_up(up))

    @guarded
    def _open(self, up: Up) -> None:
        server = self._server
        self._sync = NodeSync(server, up)
        self._environment = SceneEnvironment(server, self._sync.lights.cast_shadows)
        server.environment_set_up(self._environment.rid, up)
        server.scenario_set_environment(self._sync.scenario, self._environment.rid)
        self._viewport, self._siblings = companion(server, OffscreenViewport), companion(server, _scenes)
        self._prefabs = PrefabCache(self._sync.resources)
        self._siblings.add(self)

    @classmethod
    def load(
        cls,
        server: RenderingServer,
        path: PathLike,
        *,
        strict: bool = False,
        root: PathLike | None = None,
        scene: int | str | None = None,
        roots: Roots = DEFAULT_ROOTS,
        up: Up = "y",
    ) -> Self:
        """Load a model file.

        With `strict`, a texture that cannot be read raises instead of showing magenta. `root` replaces the `roots`
        that the file may refer to. `scene` picks one of a glTF file's scenes instead of its default.
        """
        file, up = model_file(path, strict, roots, root), as_up(up)
        return cls.from_model(server, file.read(), scene=scene, roots=roots, file=file, up=up)

    @classmethod
    def from_model(
        cls,
        server: RenderingServer,
        model: Model,
        *,
        scene: int | str | None = None,
        roots: Roots = DEFAULT_ROOTS,
        file: ModelFile | None = None,
        up: Up = "y",
    ) -> Self:
        """The half of `load` that needs the server."""
        self = cls(server, roots, up)
        try:
            self._place_loaded(model, scene, file)
        except BaseException:
            self.free()
            raise
        self._name, self._path = model.name, model.path and model.path.absolute()
        return self

    @guarded
    def replace_model(self, model: Model) -> None:
        """For hot reload: take a newer version of the model that `from_model` was given, or else change nothing."""
        self._sync.alive()
        assert self._loaded is not None
        with blamed_on_file(f"Cannot load '{model.path}'"), self._sync.resources.uploading():
            self._loaded.replace(self._upload(model), (each._sync for each in self._siblings))
        if self.variant is not None:
            self._apply_variant(self._sync.nodes.living())

    @guarded
    def free(self) -> None:
        """Give everything back to the server. Calling it again does nothing."""
        if self.freed:
            return
        for worlds in self._worlds:
            worlds.free()
        self._siblings.remove(self)
        self._loaded = None
        self._sync.close()
        self._environment.free()
        if not self._siblings:
            self._viewport.free()
            companion(self._server, SkyCache).free()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    def __repr__(self) -> str:
        return f"Scene({self._name!r}, {'freed' if self.freed else f'{len(self.nodes):,} nodes'})"

    @property
    def freed(self) -> bool:
        return self._sync.freed

    @property
    def server(self) -> RenderingServer:
        return self._server

    @property
    def path(self) -> Path | None:
        """The file that it was loaded from."""
        return self._path

    @property
    def up(self) -> Up:
        """The axis that its sky, fog, default camera, orbit and shapes take for up."""
        return self._sync.up

    @property
    def scenario(self) -> RID:
        """For viewports of your own, and for instances made directly on the server."""
        return self._sync.alive().scenario

    @property
    def environment(self) -> RID:
        """For fog, glow and ambient light. Its sky, background and tone mapper are `set_environment`'s."""
        self._sync.alive()
        return self._environment.rid

    @property
    def has_environment(self) -> bool:
        """Whether `set_environment` has been called."""
        return self._environment.lasting is not None

    @property
    def environment_settings(self) -> dict[str, object]:
        """The keywords of `set_environment` that are in effect, with the sky as its RID."""
        return (self._environment.lasting or self._environment.applied)._asdict()

    # Nodes

    def __getitem__(self, name: str) -> Node:
        """The first node with this name."""
        return Node(self._sync, row_of(name, self._sync.alive(), "The name"))

    def __contains__(self, node: Node | str) -> bool:
        if isinstance(node, Node):
            return node._sync is self._sync and not node.freed and node.index != NONE
        return isinstance(node, str) and self._sync.nodes.first_named(node) is not None

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    @property
    def nodes(self) -> NodeArray:
        """All of them, the oldest first."""
        return NodeArray(self._sync, self._sync.alive().nodes.listed())

    def nodes_with_id(self, ids: ArrayLike) -> NodeArray:
        """The nodes that have this `id`, or any of an array of them, such as a part of `frame.id`."""
        flat, nodes = as_array(ids, "ids").ravel(), self.nodes
        return nodes[np.isin(nodes.ids, as_integers(flat, flat.shape, "ids", 0, MAX_ID))]

    @property
    def roots(self) -> NodeArray:
        """The nodes without a parent, but for those of the file's other scenes."""
        nodes, rows = self._sync.alive().nodes, self._sync.nodes.listed()
        return NodeArray(self._sync, rows[(nodes.parents[rows] == NONE) & nodes.active[rows]])

    @property
    @guarded
    def bounds(self) -> F64 | None:
        """The lowest and highest corners of the visible meshes as they are posed, or None without any."""
        if self._bounds[0] != self.revision or self.freed:
            self._bounds = self.revision, self.nodes.bounds
        return None if self._bounds[1] is None else self._bounds[1].copy()

    @property
    def revision(self) -> int:
        """Rises whenever a node is added, freed, moved, bent, shown or hidden."""
        return self._sync.revision + self._sync.resources.deformations

    @property
    def light_nodes(self) -> NodeArray:
        """The visible nodes that have a light."""
        return self._shown(self._sync.lights)

    @property
    def camera_nodes(self) -> NodeArray:
        """The visible nodes that have a camera."""
        return self._shown(self._sync.lenses)

    @property
    def cameras(self) -> list[Camera]:
        """The cameras of the visible nodes, as they stand now."""
        return [camera for node in self.camera_nodes if (camera := node.camera)]

    # Animation

    @property
    def animation(self) -> AnimationPlayer:
        """The player of the loaded file, or else of the first animated model that was added."""
        sync, player = self._sync.alive(), None if self._loaded is None else self._loaded.player
        return AnimationPlayer(sync, sync.players.first() if player is None else player, f"The scene '{self._name}'")

    @guarded
    def add_animations(
        self, node: Node | str, clips: Mapping[str, Keyframes], *, interpolation: Literal["linear", "step"] = "linear"
    ) -> AnimationPlayer:
        """Give a subtree a player for clips of your own, as `{clip: {node or name: {property: {seconds: value}}}}`.

        A property is `position`, `rotation`, `rotation_degrees` or `scale`. Copies of the node take the clips along.
        """
        root = Node(self._sync, row_of(node, self._sync.alive(), "node"))
        add_player(root, clips, as_choice(interpolation, ("linear", "step"), "interpolation"))
        return root.animation

    @guarded
    def advance(self, seconds: float) -> None:
        """Move all players and particles on. A window that shows the scene does this each frame, until you do."""
        self._advance(as_number(seconds, "seconds", POSITIVE))
        self._advanced_by_user = self._sync.players.driven = True

    @property
    def animations(self) -> tuple[AnimationInfo, ...]:
        """The name and duration of each. Those of added models follow the loaded file's."""
        return tuple(table.clips.clips[index].info for table, _, index in self._sync.players.listing()[0])

    @guarded
    def seek(self, time: float, animation: int | str = 0) -> None:
        """Hold one model in the pose of an animation at a time in seconds. Outside its keys, it takes the nearest."""
        (clips, first_named), time = self._sync.alive().players.listing(), as_number(time, "time")
        if isinstance(animation, str) and animation in first_named:
            animation = first_named[animation]
        elif isinstance(animation, str) or not clips:
            index_of(animation, list(first_named), "animation", self._name)  # which refuses it
        table, slot, index = clips[as_integer(animation, "animation", 0, len(clips) - 1)]
        with blamed_on_file(f"Cannot play '{self._name}' at {time:g} s"):
            table.hold(np.array([slot]), index, time)

    @guarded
    def reset_pose(self) -> None:
        """Stop all players, and put all that they and `seek` have moved back as the files store it."""
        for table in self._sync.alive().players.tables.values():
            table.hold(table.living(), None)

    # What a file offers

    @property
    def scenes(self) -> tuple[str, ...]:
        """The names of the loaded file's scenes."""
        return () if self._loaded is None else self._loaded.subscene_names

    @guarded
    def select_scene(self, scene: int | str) -> None:
        self._sync.alive()
        index = index_of(scene, self.scenes, "scene", self._name)
        assert self._loaded is not None
        self._loaded.select_subscene(index)

    @property
    def variants(self) -> tuple[str, ...]:
        """The names of the material variants."""
        return variant_names(self._sync)

    @property
    def variant(self) -> str | None:
        return self._sync.variant

    @guarded
    def select_variant(self, variant: int | str | None) -> None:
        """None gives each surface its own material back."""
        sync, names = self._sync.alive(), self.variants
        sync.variant = None if variant is None else names[index_of(variant, names, "variant", self._name)]
        self._apply_variant(sync.nodes.living())

    # Copying and saving

    @guarded
    def instantiate(
        self,
        source: "Instantiable",
        *,
        name: str | None = None,
        parent: Node | str | None = None,
        transform: ArrayLike | None = None,
    ) -> Node:
        """A copy of a scene, of a node's subtree or of a loaded asset, as it is now.

        It shares meshes, textures, materials and animations with its source, and outlives that. A scene's nodes hang
        from a new one. A node's copy keeps its name and transform, unless it is given others.
        """
        with self._adding("" if name is None else name, parent, transform) as (above, placed):
            root = self._copy(source, above, None if transform is None else placed).item()
            if name is not None:
                self._sync.nodes.names[root] = name
            return Node(self._sync, root)

    @guarded
    def add_copies(self, node: "Instantiable", transforms: ArrayLike, *, parent: Node | str | None = None) -> NodeArray:
        """`instantiate` at each of (N, 4, 4) transforms. Returns the roots of the copies."""
        with self._adding("", parent, None) as (above, _):
            return NodeArray(self._sync, self._copy(node, above, as_transforms(transforms, None, scalar=np.float64)))

    @guarded
    def replicate(self, count: int) -> "Worlds":
        """So many worlds, each with a copy of its nodes as they are now, to be posed as arrays and drawn together."""
        from .worlds.worlds import Worlds

        worlds = Worlds(self._sync, self._environment, self.frame_camera, count)
        self._worlds = [*(each for each in self._worlds if not each.freed), worlds]
        return worlds

    @guarded
    def save(self, path: PathLike) -> None:
        """Write its nodes as they stand, with all that they use, as a GLB file. What glTF cannot hold is a warning."""
        from .export import save_glb

        save_glb(self._sync.alive(), self._loaded, self._environment, self._roots.globalize(path))

    # Drawing

    @guarded
    def frame_camera(self, aspect: float = 4 / 3, *, up: Up | None = None) -> Camera:
        """The camera that `render` uses when given none."""
        bounds, up = self.bounds, self.up if up is None else as_up(up)
        if bounds is None:
            bounds = self._server.scenario_get_aabb(self.scenario)  # there may be instances that are no nodes
        if bounds is None:
            return Camera.framing(np.zeros((2, 3)), aspect, up=up)
        aspect = as_number(aspect, "aspect", (1e-9, 1e9))
        with blamed_on_file(f"Cannot frame '{self._name}'"):
            return Camera.framing(bounds, aspect, up=up)

    @guarded
    def set_environment(
        self,
        environment: PathLike | ProceduralSky | RID | None = "studio",
        *,
        background: Background = "transparent",
        tonemap: Tonemap = "neutral",
        exposure: float = 1.0,
        shadows: bool = False,
        environment_rotation: float = 0.0,
        environment_strength: float = 1.0,
    ) -> None:
        """Light the scene: for `render`, for windows and for viewports of your own.

        `environment` is "studio", a panorama's file, a `ProceduralSky`, a sky of the server, or None; it is turned
        about `up` by `environment_rotation` degrees. `background` is "transparent", "environment", an sRGB colour,
        a photo (an array or a file), or a list of photos with one for each view.
        With `shadows`, the scene's lights and the environment's main light cast them.
        """
        self._sync.alive()
        given = environment, background, tonemap, exposure, shadows, environment_rotation, environment_strength
        self._environment.set(dict(zip(EnvironmentSettings._fields, given, strict=True)))

    @guarded
    def render(
        self,
        camera: CameraLike | Sequence[CameraLike] | NodeArray | None = None,
        *,
        size: tuple[int, int] | None = None,
        outputs: Sequence[str] = ("color",),
        environment: PathLike | ProceduralSky | RID | _Default | None = AS_SET,
        background: Background | _Default = AS_SET,
        tonemap: Tonemap | _Default = AS_SET,
        exposure: float | _Default = AS_SET,
        msaa: int = 4,
        samples: int = 0,
        seed: int = 0,
        denoise: bool = True,
        progress: Progress = True,
        shadows: bool | _Default = AS_SET,
        environment_rotation: float | _Default = AS_SET,
        environment_strength: float | _Default = AS_SET,
        out: Mapping[str, Array] | None = None,
        flow_to: "Snapshot | None" = None,
        up: Up | None = None,
    ) -> Frame:
        """Draw the scene and read the outputs back. Without a camera, it is framed; with N, the arrays lead with N.

        A camera may be a node with one, or its name. `size` is by default that of a camera from intrinsics, or
        else (640, 480). `out` holds arrays to fill. `flow` leads to the snapshot `flow_to`. The keywords of
        `set_environment` count for this picture alone. Those left out are as that call set them, or else its defaults.
        `up` turns this picture's sky and default camera as if it were the scene's.

        With `samples`, light is traced along so many paths through each pixel, and a `seed` gives one picture.
        `progress` is a function that takes the share that is done. True shows that on standard error, after a while.
        """
        camera = cameras_of(self._sync, camera)
        scenario, (width, height) = self.scenario, picture_size(size, camera)
        if camera is None:
            if self.bounds is None and self._server.scenario_get_aabb(scenario) is None:
                logger.warning("'%s' has no visible mesh, so its picture shows only the background.", self._name)
            camera = self.frame_camera(width / height, up=up)
        given = environment, background, tonemap, exposure, shadows, environment_rotation, environment_strength
        keywords = zip(EnvironmentSettings._fields, given, strict=True)
        look = {name: value for name, value in keywords if value is not AS_SET}
        with self._environment.turned(up), self._environment.overridden(look):
            sampling = Sampling(samples, seed, denoise, progress)
            return self._viewport.draw(scenario, camera, (width, height), msaa, outputs, out, flow_to, sampling)

    @guarded
    def snapshot(self, camera: CameraLike | Sequence[CameraLike] | NodeArray | None = None) -> "Snapshot":
        """Note the poses, skins, morphs and vertices, and this camera, as they are now: for `render(flow_to=...)`.

        Give one camera, or one for each view to come. Without any, each view's flow leads to its own camera.
        """
        return self._server.scenario_get_snapshot(self.scenario, cameras_of(self._sync, camera))

    @guarded
    def annotate(
        self,
        camera: CameraLike | None,
        nodes: NodeArray | Sequence[Node | str] | Node | str,
        *,
        size: tuple[int, int] | None = None,
        margin: float = 0,
    ) -> "Labels":
        """Visible and amodal masks, boxes and visible shares of nodes, in what `render` shows. A subtree counts whole.

        With a `margin`, amodal boxes and shares also count so many pictures' widths and heights beyond each side.
        """
        from .annotating import groups_of

        camera = camera_of(self._sync, camera) if isinstance(camera, Node | str) else camera
        scenario, size = self.scenario, picture_size(size, camera)
        camera = self.frame_camera(size[0] / size[1]) if camera is None else camera
        return self._viewport.annotate(scenario, groups_of(self._sync, nodes), camera, size, margin)

    @guarded
    def pick(self, camera: CameraLike | None, pixel: ArrayLike, size: tuple[int, int] | None = None) -> Hit | None:
        """What `render` with this camera and size shows at a pixel (x, y), or None. It draws that pixel alone."""
        camera = camera_of(self._sync, camera) if isinstance(camera, Node | str) else camera
        scenario, size = self.scenario, picture_size(size, camera)
        camera = self.frame_camera(size[0] / size[1]) if camera is None else camera
        require_type(camera, Camera, "camera")

        def draw(narrow: Camera) -> Frame:
            return self._viewport.draw(scenario, narrow, (1, 1), 1, OUTPUTS, None)

        return pick(self._server, self.nodes, draw, camera, pixel, size)

    @guarded
    def cast_rays(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        min_distance: ArrayLike = 0.0,
        max_distance: ArrayLike = math.inf,
        layers: int = ALL_LAYERS,
        back_faces: bool = True,
    ) -> "RayHits":
        """The first triangle that each ray meets. Origins and directions are (..., 3), and all arrays broadcast.

        Distances are in the world's units. With `back_faces=False`, rays pass the faces that are not drawn.
        """
        limits = {"min_distance": min_distance, "max_distance": max_distance}
        return self._server.scenario_cast_rays(
            self.scenario, origins, directions, **limits, layers=layers, back_faces=back_faces
        )

    @guarded
    def _light_for_window(self, look: dict[str, Any]) -> None:
        require_keywords(look, EnvironmentSettings._fields, "show_scene")
        self._environment.set(look, for_window=True)

    def _shown(self, rows: Iterable[int]) -> NodeArray:
        nodes, some = self._sync.alive().nodes, np.fromiter(rows, np.intp)
        return NodeArray(self._sync, nodes.in_order(some[nodes.shown[some]]))

    def _copy(self, source: object, parent: int, transforms: F64 | None) -> Ints:
        if isinstance(source, str):
            source = self[source]
        elif not isinstance(source, Scene | Node) and hasattr(source, "wait_for_loaded"):
            source = cast(_Loading, source).value
        if not isinstance(source, Scene | Node):
            raise UsageError(f"Cannot copy {source!r}. Pass a Scene, a Node, a node's name or a model's Asset.")
        if source._sync.alive().server is not self._server:
            raise UsageError(f"Cannot copy {source!r}: it belongs to another Main. Load it with this one.")
        if isinstance(source, Node):
            return copy_subtree(self._sync, source._sync, source._row, parent, transforms)
        placed = np.eye(4)[None] if transforms is None else transforms
        return copy_scene(self._sync, source._sync, PurePath(source._name).stem, parent, placed)

    def _apply_variant(self, rows: Ints) -> None:
        apply_variant(self._sync, rows, (scene._sync for scene in self._siblings if scene is not self))

    def _advance(self, seconds: float) -> None:
        with blamed_on_file(f"Cannot play '{self._name}'"):
            for table in self._sync.alive().players.tables.values():
                table.advance(seconds)
        self._sync.emitters.advance(min(seconds, MAX_SECONDS))

    @guarded
    def _advance_for_window(self, seconds: float, frame: int) -> bool:
        """Once a frame, however many windows show it. Tell whether the program has taken charge of the animations."""
        if not self._advanced_by_user and frame != self._window_frame:
            self._window_frame = frame
            self._advance(seconds)
        return self._sync.players.driven

    def _camera_node(self, camera: Node | str) -> Node:
        camera_of(self._sync, camera)
        return camera_node(self._sync, camera)


class _Loading(Protocol):
    """An `Asset`."""

    @property
    def value(self) -> Any: ...


Instantiable = Scene | Node | str | _Loading
