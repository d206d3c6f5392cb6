"""Points, lines or triangles on their way from a file to a model's surfaces."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....core.arrays import F32, F64, Array, Bools, Floats, Ints
from ....core.color import srgb_to_linear
from ....core.dataclass import dataclass
from ...model import Material, Primitive, Surface
from ...model.trs import unit
from ..source import Source
from .blocks import map_rows
from .smoothing import BY_ANGLE, FLAT, smooth

MAX_COORDINATE = 1e30

_PRIMITIVES: dict[int, Primitive] = {1: "points", 2: "lines", 3: "triangles"}


@dataclass(frozen=True, slots=True, eq=False)
class Geometry:
    """Vertex arrays, and primitives of one kind that index them."""

    positions: F64
    elements: Ints  # (N, 1) points, (N, 2) lines or (N, 3) triangles
    normals: Floats | None = None  # zero where a vertex has none
    uvs: Floats | None = None  # from the image's bottom left, as in all these formats
    colors: F32 | None = None  # linear RGBA
    faces: Ints | None = None  # each triangle's number in the file's mesh, unless that is its place here

    @staticmethod
    def join(pieces: Sequence["Geometry"]) -> "Geometry":
        """All the pieces, whose elements are of one kind, in order."""
        if len(pieces) == 1:
            return pieces[0]

        def stack(name: str, blank: tuple[float, ...]) -> F32 | None:
            arrays = [getattr(piece, name) for piece in pieces]
            if all(array is None for array in arrays):
                return None
            blanks = [
                np.broadcast_to(np.array(blank, np.float32), (len(piece.positions), len(blank))) for piece in pieces
            ]
            return np.concatenate([b if a is None else a for a, b in zip(arrays, blanks, strict=True)])

        starts = np.cumsum([0] + [len(piece.positions) for piece in pieces[:-1]])
        return Geometry(
            np.concatenate([piece.positions for piece in pieces]),
            np.concatenate([piece.elements + start for piece, start in zip(pieces, starts, strict=True)]),
            stack("normals", (0, 0, 0)),
            stack("uvs", (0, 0)),
            stack("colors", (1, 1, 1, 1)),
        )

    def take(self, vertices: Ints, elements: Ints) -> "Geometry":
        """These vertices, with the same elements as indices into those."""
        others = (None if a is None else a.take(vertices, axis=0) for a in (self.normals, self.uvs, self.colors))
        return Geometry(self.positions.take(vertices, axis=0), elements, *others, faces=self.faces)

    def subset(self, elements: Ints) -> "Geometry":
        """These elements, with only the vertices that they use."""
        if elements.size < len(self.positions):  # so that many small parts cost no more than one large one
            vertices, numbers = np.unique(elements, return_inverse=True)
            return self.take(vertices, numbers.reshape(elements.shape))
        used = np.zeros(len(self.positions), bool)
        used[elements] = True
        if used.all():
            return replace(self, elements=elements)
        return self.take(np.flatnonzero(used), (used.cumsum(dtype=np.int32) - 1)[elements])

    def numbered(self, faces: Ints | None) -> "Geometry":
        return replace(self, faces=faces) if self.elements.shape[1] == 3 else self

    def unshared(self) -> "Geometry":
        """With a vertex for each corner of each element, in order, to take what belongs to corners or to faces."""
        return self.take(self.elements.ravel(), np.arange(self.elements.size).reshape(self.elements.shape))

    def shaded(self, groups: Ints | int = BY_ANGLE) -> "Geometry":
        """With unit normals where they are wanted. Those that triangles lack follow their smoothing `groups`."""
        none = np.broadcast_to(np.float32(0), self.positions.shape)
        given = none if self.normals is None else map_rows(_directions, self.normals, (3,))
        lacking = np.asarray(~given.any(axis=1))
        if self.elements.shape[1] < 3:  # a scan's colours have their light in them, so those are drawn unlit
            return replace(self, normals=None if lacking.any() or self.colors is not None else given)
        if not lacking.any() or not lacking[self.elements].any():
            return replace(self, normals=given)
        if lacking.all() and np.all(groups == FLAT):
            return replace(self, normals=None)

        fans, computed = smooth(self.positions, self.elements, np.broadcast_to(groups, len(self.elements)))
        if self.normals is not None:
            fans *= lacking[self.elements.ravel()]
        split, fans = self.labelled(fans)
        normals = computed.take(fans, axis=0)
        if split.normals is not None:
            given = map_rows(_directions, split.normals, (3,))
            normals = np.where(given.any(axis=1, keepdims=True), given, normals)
        return replace(split, normals=normals)

    def labelled(self, labels: Ints) -> tuple["Geometry", Ints]:
        """Copy each vertex whose corners have several labels, such as the numbers of UVs. With each vertex's label."""
        corners, count = self.elements.ravel(), len(self.positions)
        own = np.zeros(count, labels.dtype)
        own[corners] = labels
        if not len(others := np.flatnonzero(own[corners] != labels)):
            return self, own
        pairs, copies = np.unique(corners[others].astype(np.int64) << 32 | labels[others], return_inverse=True)
        corners = corners.astype(np.int32)
        corners[others] = count + copies
        split = self.take(np.append(np.arange(count), pairs >> 32), corners.reshape(self.elements.shape))
        return split, np.append(own, (pairs & 0xFFFFFFFF).astype(labels.dtype))

    def split(self, labels: Ints) -> Iterator[tuple[int, "Geometry"]]:
        """The elements of each label, with only the vertices that they use."""
        if labels.min() == labels.max():
            yield int(labels[0]), self.subset(self.elements)
            return
        order = np.argsort(labels, kind="stable")
        values, starts = np.unique(labels[order], return_index=True)
        for label, chosen in zip(values.tolist(), np.split(order, starts[1:]), strict=False):
            yield (
                label,
                self.subset(self.elements[chosen]).numbered(chosen if self.faces is None else self.faces[chosen]),
            )

    def surface(self, material: Material | None = None) -> Surface:
        """The surface of `shaded` geometry. Without a material it is a plain one, which shows any vertex colours."""
        colors = self.colors
        if material is None:
            material = plain_material(colors)
        elif "base_color_map" in material.parameters and self.uvs is not None:
            colors = None  # where a scan has both, they are two copies of the same colours
        uvs = None
        if self.uvs is not None:
            uvs = np.nan_to_num(self.uvs * (1, -1) + (0, 1)).clip(-MAX_COORDINATE, MAX_COORDINATE).astype(np.float32)
        return Surface(
            self.positions,
            self.elements.ravel(),
            _PRIMITIVES[self.elements.shape[1]],
            material,
            normals=None if self.normals is None else self.normals.astype(np.float32, copy=False),
            colors=colors,
            uvs=uvs,
            faces=self.faces,
        )


def _directions(normals: Array) -> F64:
    """Unit vectors, or zeros for what has no direction."""
    with np.errstate(all="ignore"):
        directions = unit(normals.astype(np.float64))
    return np.where(np.isfinite(directions).all(axis=1, keepdims=True), directions, 0)


# Nothing in these formats says which side is outside, and many files are wound carelessly.
PLAIN = {"roughness": 0.6, "double_sided": True}
GREY = Material("default", {**PLAIN, "base_color": (0.6, 0.6, 0.6, 1.0)}, is_default=True)
_COLORED = Material("vertex colors", {**PLAIN})
_SEE_THROUGH = Material("vertex colors", {**PLAIN, "alpha_mode": "blend"})


def plain_material(colors: F32 | None) -> Material:
    if colors is None:
        return GREY
    return _SEE_THROUGH if colors[:, 3].min() < 1 else _COLORED


def roughness_of(exponent: float) -> float:
    """The roughness whose highlight is as wide as a Phong exponent's: alpha = sqrt(2 / (n + 2)) = roughness²."""
    return (2 / (max(exponent, 0.0) + 2)) ** 0.25


def are_sound(positions: Floats) -> Bools:
    """Which positions are numbers that a device can compute with."""
    if positions.size and -MAX_COORDINATE <= positions.min() <= positions.max() <= MAX_COORDINATE:
        return np.ones(len(positions), bool)
    return np.asarray(((positions >= -MAX_COORDINATE) & (positions <= MAX_COORDINATE)).all(axis=-1))


def checked_indices(source: Source, place: str, values: Array, count: int) -> Ints:
    indices = values.astype(np.int32, copy=False)
    wrong = (indices != values) | (indices < 0) | (indices >= count)
    if wrong.any():
        cause = f"it names vertex {values[wrong][0]:.10g}, and the last is {count - 1}"
        raise source.error(place, f"{cause}. Correct the index, or export the file again.")
    return indices


def placed_elements(source: Source, positions: Floats, elements: Ints) -> Bools:
    """Which elements can be drawn: all but those with a corner that is NaN or infinite. Unused vertices are ignored."""
    if (is_sound := are_sound(positions)).all():
        return np.ones(len(elements), bool)
    placed = np.asarray(is_sound[elements].all(axis=1))
    corners = positions[elements[~placed]].reshape(-1, 3)
    if len(distant := corners[np.isfinite(corners).all(axis=1) & ~are_sound(corners)]):
        cause = f"a coordinate is too large, past the limit of {MAX_COORDINATE:g}. Scale the model down."
        raise source.error(f"vertex {distant[0]}", cause)
    if len(corners) and elements.shape[1] > 1:  # in a point cloud, NaN is where a depth camera saw nothing
        source.warn("", "some faces or lines have a corner whose place is no number. They are skipped.")
    return placed


def linear_colors(srgb: Array, white: float | None = None) -> F32:
    """(N, 4) linear RGBA from (N, 3 or 4) sRGB. Unless `white` is given, it is 1 or 255 as the values suggest."""
    scale = white or (255 if (srgb[:, :3].astype(np.float32) >= 2).any() else 1)

    def convert(levels: Array) -> F64:
        colors = np.ones((len(levels), 4))
        colors[:, : levels.shape[1]] = np.nan_to_num(levels.astype(np.float64) / scale, nan=1.0).clip(0, 1)
        colors[:, :3] = srgb_to_linear(colors[:, :3])
        return colors

    if srgb.dtype == np.uint8:  # a table is several times as quick as the curve
        table, colors = convert(np.arange(256).repeat(4).reshape(-1, 4)), np.ones((len(srgb), 4), np.float32)
        for channel in range(srgb.shape[1]):
            colors[:, channel] = table[:, channel].astype(np.float32)[srgb[:, channel].view(np.uint8)]
    else:
        colors = map_rows(convert, srgb, (4,))
    if not colors[:, 3].any():  # some scanners leave the alpha at zero throughout
        colors[:, 3] = 1
    return colors
