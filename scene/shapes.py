"""A scene's calls that add simple shapes."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import F32
from ..core.checks import UNIT, as_array, as_colors, as_floats, as_integer, as_number, one_or_each
from ..core.errors import UsageError
from ..core.up import FROM_Y_UP, turn_between
from .model import solids
from .nodes import labels
from .nodes.node import Node
from .nodes.sync import NodeSync

if TYPE_CHECKING:
    from ..servers.rendering.canvas.text.font import Align, Font

MAX_SEGMENTS = 1024

_LENGTH = (1e-30, math.inf)


class Shapes:
    """A solid is centred on its node, with its axis upright. The `keywords` are those of `add_mesh`."""

    add_mesh: Callable[..., Node]
    _sync: NodeSync

    def add_box(self, size: ArrayLike = 1.0, **keywords: Any) -> Node:
        """`size` is its whole sides along X, Y and Z, or one number for a cube."""
        return self._add_solid("Box", solids.box(_sides(size, 3) @ abs(FROM_Y_UP[self._sync.up])), keywords)

    def add_plane(self, size: ArrayLike = 1.0, **keywords: Any) -> Node:
        """A rectangle that faces up. `size` is its two whole sides, the first along X, or one number for a square."""
        return self._add_solid("Plane", solids.plane(_sides(size, 2)), keywords)

    def add_sphere(self, radius: float = 0.5, *, segments: int = 48, **keywords: Any) -> Node:
        """`segments` counts the sides around it, here and for the other round shapes."""
        return self._add_solid("Sphere", solids.sphere(_length(radius, "radius"), _segments(segments)), keywords)

    def add_cylinder(self, radius: float = 0.5, height: float = 1.0, *, segments: int = 48, **keywords: Any) -> Node:
        radius, height = _length(radius, "radius"), _length(height, "height")
        return self._add_solid("Cylinder", solids.frustum(radius, radius, height, _segments(segments)), keywords)

    def add_cone(self, radius: float = 0.5, height: float = 1.0, *, segments: int = 48, **keywords: Any) -> Node:
        """Its tip points up."""
        radius, height = _length(radius, "radius"), _length(height, "height")
        return self._add_solid("Cone", solids.frustum(0, radius, height, _segments(segments)), keywords)

    def add_capsule(
        self, radius: float = 0.5, height: float | None = None, *, segments: int = 48, **keywords: Any
    ) -> Node:
        """`height` is from tip to tip, and by default four times the radius."""
        radius = _length(radius, "radius")
        height = 4 * radius if height is None else _length(height, "height")
        if height < 2 * radius:
            raise UsageError(
                f"A capsule of radius {radius:g} cannot be {height:g} high. "
                f"Its height includes both round ends, so pass at least {2 * radius:g}."
            )
        return self._add_solid("Capsule", solids.capsule(radius, height, _segments(segments)), keywords)

    def add_points(
        self, positions: ArrayLike, *, colors: ArrayLike | None = None, size: float = 3, **keywords: Any
    ) -> Node:
        """Squares of `size` pixels at (N, 3) positions. Linear `colors` are one for all, or one for each."""
        points = as_floats(positions, (None, 3), "positions", scalar=np.float64)
        arrays = {"positions": points, "colors": _for_vertices(colors, len(points), 1)}
        return self.add_mesh(**{"name": "Points", "primitive": "points", "width": size, **arrays, **keywords})

    def add_lines(self, ends: ArrayLike, *, colors: ArrayLike | None = None, width: float = 2, **keywords: Any) -> Node:
        """Lines of `width` pixels between (N, 2, 3) ends. Linear `colors` are for all, each line or each end."""
        lines = as_floats(ends, (None, 2, 3), "ends", scalar=np.float64)
        arrays = {"positions": lines.reshape(-1, 3), "colors": _for_vertices(colors, len(lines), 2)}
        return self.add_mesh(**{"name": "Lines", "primitive": "lines", "width": width, **arrays, **keywords})

    def add_label(
        self,
        text: str,
        height: float = 0.2,
        *,
        color: ArrayLike = (1, 1, 1),
        font: "Font | None" = None,
        width: float | None = None,
        align: "Align" = "center",
        **keywords: Any,
    ) -> Node:
        """Text, centred on its node, hidden by what is nearer, and sharp at any distance. `Node.text` changes it.

        `height` is that of a line and `width` is where lines wrap, in metres. It faces the camera, unless `billboard`
        is False. The linear `color` is unlit, unless `unlit` is False.
        """
        label = labels.Label(text, height, font, width, align)
        positions, image = label.lay_out()
        mesh = {"name": "Label", "positions": positions, "indices": labels.TRIANGLES, "uvs": labels.UVS}
        mesh["transform"] = turn_between("y", self._sync.up)
        look = {"base_color": color, "unlit": True, "billboard": True, "double_sided": True, "distance_field": True}
        node = self.add_mesh(**{**mesh, **look, "base_color_map": image, **keywords})
        node._make_label(label)
        return node

    def _add_solid(self, name: str, solid: solids.Solid, keywords: dict[str, Any]) -> Node:
        return self.add_mesh(**{"name": name, **solid.turned(FROM_Y_UP[self._sync.up])._asdict(), **keywords})


def _for_vertices(colors: ArrayLike | None, count: int, corners: int) -> F32 | None:
    if colors is None:
        return None
    array = as_array(colors, "colors")
    rgba = as_colors(array, (count, corners)[: max(array.ndim - 1, 0)], "colors", UNIT)
    return np.broadcast_to(rgba[:, None] if rgba.ndim == 2 else rgba, (count, corners, 4)).reshape(-1, 4)


def _sides(size: ArrayLike, count: int) -> np.ndarray:
    return as_floats(one_or_each(size, (count,), "size"), (count,), "size", _LENGTH, np.float64)


def _length(value: object, name: str) -> float:
    return as_number(value, name, _LENGTH)


def _segments(count: object) -> int:
    return as_integer(count, "segments", 3, MAX_SEGMENTS)
