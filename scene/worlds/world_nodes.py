"""Some nodes in every world: a `NodeArray` of all their copies, whose arrays have an axis for the worlds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F32, F64, U32, Array, Bools
from ...core.checks import as_array
from ...core.errors import UsageError
from ...core.rid import RIDArray
from ..nodes.node_array import NodeArray
from ..nodes.player import AnimationPlayerArray
from ..nodes.property_array import of_property, read_only
from .world_joints import WorldJoints


class WorldNodes:
    """What `worlds[nodes]` gives. Its arrays are a `NodeArray`'s, and lead with (worlds, nodes).

    For a single node or name, they lead with the worlds alone. What you set is broadcast, as in NumPy.
    """

    __slots__ = ("_lights", "_nodes")

    def __init__(self, nodes: NodeArray, lights: RIDArray) -> None:
        """`lights` has the shape that all arrays lead with."""
        self._nodes, self._lights = nodes, read_only(lights)

    def __repr__(self) -> str:
        return f"WorldNodes of shape {self.shape}"

    @property
    def shape(self) -> tuple[int, ...]:
        """What its arrays lead with."""
        return self._lights.shape

    @property
    def transforms(self) -> F64:
        """Relative to the parents."""
        return self._get("transforms")

    @transforms.setter
    def transforms(self, value: ArrayLike) -> None:
        self._nodes.transforms = self._flat(value, "transforms", 4, 4)

    @property
    def positions(self) -> F64:
        return self._get("positions")

    @positions.setter
    def positions(self, value: ArrayLike) -> None:
        self._nodes.positions = self._flat(value, "positions", 3)

    @property
    def rotations(self) -> F64:
        """Quaternions, as (x, y, z, w)."""
        return self._get("rotations")

    @rotations.setter
    def rotations(self, value: ArrayLike) -> None:
        self._nodes.rotations = self._flat(value, "rotations", 4)

    @property
    def rotations_degrees(self) -> F64:
        return self._get("rotations_degrees")

    @rotations_degrees.setter
    def rotations_degrees(self, value: ArrayLike) -> None:
        self._nodes.rotations_degrees = self._flat(value, "rotations_degrees", 3)

    @property
    def scales(self) -> F64:
        return self._get("scales")

    @scales.setter
    def scales(self, value: ArrayLike) -> None:
        self._nodes.scales = self._flat(value, "scales", 3)

    def look_at(self, targets: ArrayLike, up: ArrayLike | None = None, *, model_front: bool = False) -> None:
        """As `Node.look_at`."""
        up = None if up is None else self._flat(up, "up", 3)
        self._nodes.look_at(self._flat(targets, "targets", 3), up, model_front=model_front)

    @property
    def world_transforms(self) -> F64:
        """Each in its own world's space."""
        return self._shaped(self._nodes.world_transforms)

    @property
    def joints(self) -> WorldJoints:
        """Those of the robots in their subtrees, by name: `worlds[arm].joints["elbow"] = angles`."""
        nodes, worlds = self._nodes, self.shape[0]
        return WorldJoints(nodes._sync, lambda: nodes[: len(nodes) // worlds].subtrees._rows, worlds)

    @property
    def visible(self) -> Bools:
        return self._get("visible")

    @visible.setter
    def visible(self, value: ArrayLike) -> None:
        self._nodes.visible = self._flat(value, "visible")

    @property
    def ids(self) -> U32:
        """At first the scene's own, in every world."""
        return self._get("ids")

    @ids.setter
    def ids(self, value: ArrayLike) -> None:
        self._nodes.ids = self._flat(value, "ids")

    @property
    def tints(self) -> F32:
        """Linear RGB colours that multiply the base colours. Worlds of any tints share their draws."""
        return self._get("tints")

    @tints.setter
    def tints(self, value: ArrayLike) -> None:
        self._nodes.tints = self._flat(value, "tints", 3)

    @property
    def materials(self) -> RIDArray:
        """In place of the meshes' own, or 0."""
        return self._get("materials")

    @materials.setter
    def materials(self, value: ArrayLike | None) -> None:
        self._nodes.materials = None if value is None else self._flat(value, "materials")

    @property
    def light_colors(self) -> F32:
        return self._get_light("light_colors", "color")

    @light_colors.setter
    def light_colors(self, value: ArrayLike) -> None:
        self._nodes._sync.server.lights_set_param(self._all_lights(), "color", self._flat(value, "light_colors", 3))

    @property
    def light_intensities(self) -> F32:
        return self._get_light("light_intensities", "intensity")

    @light_intensities.setter
    def light_intensities(self, value: ArrayLike) -> None:
        self._nodes._sync.server.lights_set_param(
            self._all_lights(), "intensity", self._flat(value, "light_intensities")
        )

    @property
    def lights(self) -> RIDArray:
        """The server's light of each, or 0. For other parameters, pass them flattened to `lights_set_param`."""
        return self._lights

    @property
    def instances(self) -> RIDArray:
        """The server's instance of each one's mesh, or 0."""
        return self._shaped(self._nodes.instances)

    @property
    def animation(self) -> AnimationPlayerArray:
        """The player of each, in one row, world after world."""
        return self._nodes.animation

    def _shaped(self, flat: Array) -> Any:
        return np.asarray(flat).reshape(*self.shape, *flat.shape[1:])

    def _get(self, name: str) -> Any:
        return of_property(self, name, self._shaped(getattr(self._nodes, name)).copy())

    def _get_light(self, name: str, parameter: str) -> F32:
        values = self._nodes._sync.server.lights_get_param(self._all_lights(), parameter)
        return of_property(self, name, self._shaped(values).copy())

    def _flat(self, value: ArrayLike, name: str, *each: int) -> Array:
        """`each` is the shape of one node's value."""
        array, shape = as_array(value, name), (*self.shape, *each)
        try:
            return np.broadcast_to(array, shape).reshape(-1, *each)
        except ValueError:
            raise UsageError(f"{name} has shape {array.shape}. Pass shape {shape}, or one that broadcasts.") from None

    def _all_lights(self) -> RIDArray:
        self._nodes._sync.alive()
        if not self._lights.all():
            raise UsageError(f"The node {self._nodes[int(self._lights.argmin())].name!r} has no light. Pick lights.")
        return self._lights.ravel()
