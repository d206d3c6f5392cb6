"""A painter's calls that take a texture: a texture's RID, a viewport's, or the handle of one that is being loaded."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F32, Floats
from ....core.checks import as_array, as_floats, as_integers, as_number
from ....core.errors import UsageError
from ....core.rid import RID, RIDLike
from ..device.resources import Size
from . import primitives
from .drawing import Recipe, Span
from .primitives import Feature, Value, Vector
from .shapes import Shapes, as_polygon
from .states import Filtering
from .triangulation import areas
from .values import COORDINATES, WHITE, as_color, as_each, as_each_color, as_numbers, as_rows, premultiplied, straight


class Loading(Protocol):
    """The part of an `Asset` that a painter needs."""

    def wait_for_loaded(self) -> object: ...


TextureLike = RIDLike | Loading
Maker = Callable[
    [Size], tuple[primitives.Fields | F32 | Recipe, float]
]  # primitives and their density, for a texture's size

_TURNED = int(Feature.SOFT)
_UV_SLACK = 1e-3  # beyond 0 to 1, which is rounding and no wish to repeat


class Textured(Shapes, ABC):
    """A region is (x, y, width, height) in texels. A rectangle with a negative width or height is mirrored."""

    def draw_texture(
        self,
        texture: TextureLike,
        rect: ArrayLike,
        color: ArrayLike = WHITE,
        *,
        region: ArrayLike | None = None,
        rotation: float = 0.0,
    ) -> None:
        """Draw a texture into a rectangle, which turns about its middle; or at an (x, y), at its own size."""
        sized = (len(rect) if type(rect) is tuple else as_array(rect, "rect").size) != 2
        box, paint = as_numbers(rect, 4 if sized else 2, "rect"), as_color(color)
        part = None if region is None else as_numbers(region, 4, "region")
        turn = math.radians(as_number(rotation, "rotation", COORDINATES))
        axis = (math.cos(turn), math.sin(turn)) if turn else None
        self._add(texture, _features(turn != 0, paint, part), lambda size: _pictures(box, axis, part, paint, size))

    def draw_textures(
        self,
        texture: TextureLike,
        rects: ArrayLike,
        colors: ArrayLike = WHITE,
        *,
        regions: ArrayLike | None = None,
        rotations: ArrayLike = 0,
    ) -> None:
        """Draw sprites: into (N, 4) rectangles, or at (N, 2) points."""
        array = as_array(rects, "rects")
        count = len(boxes := as_rows(array, 2 if array.shape[1:] == (2,) else 4, "rects"))
        paints, degrees = as_each_color(colors, count), as_each(rotations, count, "rotations", COORDINATES)
        axes = (np.cos(turns := np.radians(degrees)), np.sin(turns)) if _most(abs(degrees)) else None
        parts = None if regions is None else as_array(regions, "regions")
        if parts is not None:
            parts = as_numbers(parts, 4, "regions") if parts.ndim == 1 else as_rows(parts, 4, "regions", count).T

        def make(size: Size) -> tuple[F32, float]:
            fields, density = _pictures(boxes.T, axes, parts, paints, size)
            return primitives.run(count, fields), density

        self._add(texture, _features(axes is not None, paints, parts), make)

    def draw_nine_patch(
        self,
        texture: TextureLike,
        rect: ArrayLike,
        margins: ArrayLike,
        color: ArrayLike = WHITE,
        *,
        region: ArrayLike | None = None,
    ) -> None:
        """Stretch a texture's middle, and keep its borders: left, top, right and bottom texels, or one for all."""
        box, paint = as_numbers(rect, 4, "rect"), as_color(color)
        borders = tuple(np.broadcast_to(as_each(margins, 4, "margins"), 4).tolist())
        part = None if region is None else as_numbers(region, 4, "region")

        def make(size: Size) -> tuple[F32, float]:
            source = part or (0, 0, *size)
            _corners(source, size)
            if borders[0] + borders[2] > abs(source[2]) or borders[1] + borders[3] > abs(source[3]):
                raise UsageError(
                    f"The margins {borders} overlap in {source[2]:g}x{source[3]:g} texels. Make them smaller."
                )
            return primitives.nine_patch(box, source, borders, size, paint), 1.0

        self._add(texture, _features(False, paint, borders), make)

    def draw_polygon(
        self,
        points: ArrayLike,
        colors: ArrayLike = WHITE,
        *,
        holes: Sequence[ArrayLike] = (),
        uvs: ArrayLike | None = None,
        texture: TextureLike | None = None,
    ) -> None:
        """Fill a polygon, which may be concave. Where it crosses itself, the even-odd rule says what is inside.

        `colors` is one for all points, or one for each, as `uvs` is: the outline's first, and then the holes'.
        """
        _require_uvs(uvs, texture)
        shape = as_polygon(points, colors, holes, uvs)
        mapping = None if shape.uvs is None else (shape.points[shape.triangles], shape.uvs[shape.triangles])
        self._add_triangles(texture, lambda scale, _: shape.fill(scale), mapping)

    def draw_triangles(
        self,
        points: ArrayLike,
        indices: ArrayLike | None = None,
        colors: ArrayLike = WHITE,
        *,
        uvs: ArrayLike | None = None,
        texture: TextureLike | None = None,
        shader: RIDLike | Loading | None = None,
    ) -> None:
        """Draw triangles as they are, with no anti-aliasing: by three indices each, or else by three points each.

        `shader` is a material of your own shader, or the shader itself.
        """
        if shader is not None and texture is not None:
            raise UsageError("A shader reads no texture but its own. Set the texture as a parameter of its material.")
        _require_uvs(uvs, texture)
        vertices, paints = as_array(points, "points"), as_array(colors, "colors")
        count = len(vertices) if vertices.ndim else 0
        corners = np.arange(count) if indices is None else as_array(indices, "indices", "iu").reshape(-1)
        if len(corners) % 3:
            raise UsageError(
                f"There are {len(corners)} {'points' if indices is None else 'indices'}. Pass three for each triangle."
            )
        corners = as_integers(corners, (None,), "indices", 0, count - 1)

        def pairs(values: ArrayLike, name: str) -> Floats:
            return as_floats(_picked(values, corners, count, name), (None, 2), name, COORDINATES).reshape(-1, 3, 2)

        painted = _picked(paints, corners, count, "colors") if paints.ndim > 1 else paints
        rgba = (premultiplied if shader is None else straight)(painted, painted.shape[:-1], "colors")
        if not (self._drawing and len(corners)):
            return
        rgba = rgba.reshape(-1, 3, 4) if rgba.ndim > 1 else rgba
        places, mapped = pairs(vertices, "points"), None if uvs is None else pairs(uvs, "uvs")
        block = primitives.triangles(places, mapped, rgba)
        if shader is None:
            self._add_triangles(texture, block, None if mapped is None else (places, mapped))
        elif _is_loading(shader):
            span = self._reserve(
                primitives.TRIANGLES, shader, lambda rid: setattr(span, "shader", self._look_up_shader(rid))
            )
            span.add(block)
        else:
            self._drawing.span(self._state, primitives.TRIANGLES, shader=self._look_up_shader(shader)).add(block)

    @abstractmethod
    def _look_up(self, texture: object) -> tuple[RID, Size]: ...

    @abstractmethod
    def _look_up_shader(self, shader: object) -> RID: ...

    def _start(self, size: tuple[float, float] | None, filter: Filtering) -> None:
        super()._start(size, filter)
        self._waiting: list[tuple[Loading, Callable[[object], None]]] = []

    def _finish(self) -> None:
        for handle, complete in self._waiting:
            complete(handle.wait_for_loaded())

    def _reserve(self, features: int, handle: Loading, complete: Callable[[object], None]) -> Span:
        """A span that is completed at the end, with what a handle loads. No other call joins it."""
        self._drawing.spans.append(span := Span(self._state, features, shader=-1))
        self._waiting.append((handle, complete))
        return span

    def _add_triangles(
        self, texture: TextureLike | None, part: F32 | Recipe, mapping: tuple[Floats, Floats] | None
    ) -> None:
        """`mapping` is the triangles' corners, and their uvs."""
        if texture is None or mapping is None:
            return self._span(primitives.TRIANGLES).add(part)
        drawn, read = map(areas, mapping)
        densest = float(np.max(read / np.where(drawn > 1e-12, drawn, np.inf), initial=0))
        repeats = bool((abs(mapping[1] - 0.5) > 0.5 + _UV_SLACK).any())
        return self._add(
            texture,
            primitives.TEXTURED_TRIANGLES | primitives.REPEAT * repeats,
            lambda size: (part, math.sqrt(densest * size[0] * size[1])),
        )

    def _add(self, texture: TextureLike, features: int, make: Maker) -> None:
        def fill(loaded: object, span: Span | None = None) -> None:
            rid, size = self._look_up(loaded)
            part, density = make(size)
            span = span or drawing.span(self._state, features, rid)
            span.texture, span.shader, span.density = rid, 0, max(span.density, density)
            span.add(part)

        drawing = self._drawing
        if _is_loading(texture):
            reserved = self._reserve(features, texture, lambda loaded: fill(loaded, reserved))
        else:
            fill(texture)


def _is_loading(value: object) -> TypeGuard[Loading]:
    return hasattr(value, "wait_for_loaded")


def _features(turned: bool, color: Vector, region: object) -> int:
    white = isinstance(color, tuple) and color == WHITE
    return _TURNED * turned | primitives.COLORED * (not white) | primitives.BOUNDED * (region is not None)


def _pictures(
    box: Vector, axis: Vector | None, region: Vector | None, color: Vector, size: Size
) -> tuple[primitives.Fields, float]:
    wide, high = size if region is None else region[2:]
    x, y, width, height = box if len(box) == 4 else (*box, abs(wide), abs(high))
    corners = primitives.WHOLE if region is None else _corners(region, size)
    density = max(_density(wide, width), _density(high, height))
    return primitives.picture((x, y, width, height), axis, corners, color), density


def _density(texels: Value, lengths: Value) -> float:
    if isinstance(lengths, np.ndarray) and not isinstance(texels, np.ndarray):
        lengths = float(abs(lengths).min(initial=np.inf))
    return _most(abs(texels) / (abs(lengths) + 1e-9))


def _most(lengths: Value) -> float:
    return float(lengths.max(initial=0)) if isinstance(lengths, np.ndarray) else lengths


def _corners(region: Vector, size: Size) -> primitives.Fields:
    """As shares of the texture."""
    x, y, width, height = region
    left, top, right, bottom = x / size[0], y / size[1], (x + width) / size[0], (y + height) / size[1]
    edge = 0.5 + 1e-6
    outside = (
        (abs(left - 0.5) > edge) | (abs(top - 0.5) > edge) | (abs(right - 0.5) > edge) | (abs(bottom - 0.5) > edge)
    )
    if outside is not False and np.any(outside):
        raise UsageError(f"A region leaves the {size[0]}x{size[1]} texture. Pass (x, y, width, height) within it.")
    return left, top, right, bottom


def _picked(values: ArrayLike, corners: np.ndarray, count: int, name: str) -> np.ndarray:
    """Only the vertices in use are copied and checked, so many calls can share one large array."""
    array = as_array(values, name)
    if array.ndim != 2 or len(array) != count:
        raise UsageError(f"{name} has shape {array.shape}. Pass one row for each of the points.")
    return array[corners]


def _require_uvs(uvs: object, texture: object) -> None:
    if uvs is None and texture is not None:
        raise UsageError("A texture needs uvs: one pair from 0 to 1 for each point.")
