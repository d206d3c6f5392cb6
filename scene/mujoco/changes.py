"""What a program changes in an `MjModel` between updates, as domain randomisation does, carried over to its nodes."""

from collections.abc import Callable, Collection, Iterator, Mapping
from operator import attrgetter

import numpy as np

from ...core.arrays import F64
from ..formats.mjcf import shapes
from ..formats.mjcf.cameras import lens_of
from ..formats.mjcf.compiled import MjModel, column_of
from ..formats.mjcf.lights import lighting_of
from ..formats.mjcf.nodes import DEFAULT_GROUPS, FlatModel
from ..nodes.node_array import NodeArray
from ..scene import Scene
from ..worlds.world_nodes import WorldNodes
from ..worlds.worlds import Worlds
from .appearance import MATERIAL_ARRAYS, Appearance

_COLORS = [f"{kind}_{name}" for kind in ("geom", "site", "skin") for name in ("rgba", "matid")] + ["mat_rgba"]
_LIGHTS = [f"light_{name}" for name in ("active", "diffuse", "ambient", "attenuation", "cutoff", "exponent")]
_HEADLIGHT = [f"vis.headlight.{name}" for name in ("active", "diffuse", "ambient")]
_CAMERAS = [f"cam_{name}" for name in ("fovy", "intrinsic", "sensorsize", "resolution")]


class ModelChanges:
    """Only the nodes that a change concerns lose what the program has set on them."""

    scales: F64  # of the geoms, and then of the sites

    def __init__(self, model: MjModel, flat: FlatModel, scene: Scene, groups: Mapping[str, Collection[int]]) -> None:
        """`groups` has those that show, for "geom" and, if the scene has sites, for "site"."""
        self._model, self._scene, self._rigid_kinds = model, scene, list(groups)
        groups = {**groups, "skin": DEFAULT_GROUPS}
        self._lighting, self._light_places = flat.lighting, flat.poses[flat.ranges["light"], :3, 3]
        self.appearance = Appearance(model, flat, scene)
        self._lights = scene.nodes[flat.ranges["light"].start : flat.ranges["headlight"].stop]
        self._cameras = scene.nodes[flat.ranges["cam"].start : flat.ranges["cam"].stop]
        shown = [np.isin(getattr(model, f"{kind}_group").clip(0, 5), list(groups[kind])) for kind in groups]
        self._in_groups, self._colors = np.concatenate(shown), self.appearance.colors()
        self._watched: dict[Callable[[Worlds | None], None], attrgetter] = {
            self.appearance.follow: attrgetter(*_COLORS, *MATERIAL_ARRAYS),
            self._follow_colors: attrgetter(*_COLORS),
            self._follow_sizes: attrgetter("geom_size", "site_size"),
            self._follow_lights: attrgetter(*_LIGHTS, *_HEADLIGHT),
            self._follow_cameras: attrgetter(*_CAMERAS, *["cam_distortion"] * hasattr(model, "cam_distortion")),
        }
        self._seen = {follow: self._contents(arrays) for follow, arrays in self._watched.items()}
        self._follow_sizes(None)

    def follow(self, worlds: Worlds | None) -> None:
        for follow, arrays in self._watched.items():
            if (contents := self._contents(arrays)) != self._seen[follow]:
                follow(worlds)
                self._seen[follow] = contents

    def _follow_sizes(self, worlds: Worlds | None) -> None:
        types, sizes = (column_of(self._model, self._rigid_kinds, name) for name in ("type", "size"))
        self.scales = shapes.node_scales(types, shapes.half_sizes(types, sizes))

    def _follow_colors(self, worlds: Worlds | None) -> None:
        colors, drawn = self.appearance.colors(), self.appearance.nodes
        changed = (colors[:, :3] != self._colors[:, :3]).any(axis=1)
        switched = (is_there := colors[:, 3] > 0) != (self._colors[:, 3] > 0)
        for nodes in _with_copies(drawn[changed], worlds):
            nodes.tints = colors[changed, :3]
        for nodes in _with_copies(drawn[switched], worlds):
            nodes.visible = (is_there & self._in_groups)[switched]
        self._colors = colors

    def _follow_lights(self, worlds: Worlds | None) -> None:
        before, now, server = self._lighting, lighting_of(self._model, self._light_places), self._scene.server
        for index, (old, new) in enumerate(zip(before.lights, now.lights, strict=True)):
            node = self._lights[index]
            rids = np.append(node.light or 0, () if worlds is None else worlds[node].lights).astype(np.int64)
            for name, value in new.parameters.items():
                if old.parameters.get(name, value) != value:
                    server.lights_set_param(rids, name, value)
        switched = np.not_equal(before.are_on, now.are_on)
        for nodes in _with_copies(self._lights[switched], worlds):
            nodes.visible = np.array(now.are_on)[switched]
        if before.ambient != now.ambient:
            server.environment_set_ambient_light(self._scene.environment, now.ambient)
        self._lighting = now

    def _follow_cameras(self, worlds: Worlds | None) -> None:
        for index, node in enumerate(self._cameras):
            self._scene._sync.lenses[node._row] = lens = lens_of(self._model, index)
            if worlds is not None:
                worlds._sync.lenses |= dict.fromkeys(worlds[node]._nodes._rows.tolist(), lens)

    def _contents(self, arrays: attrgetter) -> bytes:
        return b"".join(map(np.ndarray.tobytes, map(np.asarray, arrays(self._model))))


def _with_copies(nodes: NodeArray, worlds: Worlds | None) -> Iterator[NodeArray | WorldNodes]:
    yield nodes
    if worlds is not None:
        yield worlds[nodes]
