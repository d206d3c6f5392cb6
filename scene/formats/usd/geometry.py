"""USD's meshes, points, curves and simple solids as surfaces."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....core.arrays import F32, Ints
from ....core.indexing import ranges
from ...model import Surface, solids
from ..polygons.corners import finite, lines_or_points, triangulated, welded
from ..polygons.geometry import checked_indices, plain_material
from ..polygons.ragged import Ragged
from ..polygons.smoothing import BY_ANGLE
from ..polygons.triangulation import triangle_numbers
from ..source import Source
from .library import UsdGeom, UsdShade
from .materials import Look, Materials

_SEGMENTS = 48
_ONE_GROUP = 1
_AXES = {"X": [1, 2, 0], "Y": [0, 1, 2], "Z": [2, 0, 1]}  # from a solid around Y
_UV_NAMES = ("st", "st0", "st_0", "UVMap", "uv", "map1")


class Deformation(NamedTuple):
    """Of each point."""

    joints: Ints | None = None
    weights: F32 | None = None
    shapes: tuple[F32, ...] = ()


class Gprim:
    """One prim that draws something, at one time."""

    def __init__(self, source: Source, materials: Materials, prim: Any, time: Any) -> None:
        self._source, self._materials, self._prim, self._time = source, materials, prim, time
        self._place = str(prim.GetPath())

    def subsets(self) -> list[Any]:
        return UsdShade.MaterialBindingAPI(self._prim).GetMaterialBindSubsets()

    def bound_materials(self) -> tuple[Any, ...]:
        """The prim's own, and then each subset's."""
        prims = (self._prim, *(subset.GetPrim() for subset in self.subsets()))
        bound = (UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("preview")[0].GetPrim() for prim in prims)
        return tuple(shared_prim(prim) if prim else None for prim in bound)

    def inherited_color(self) -> Any:
        """The primvar that an instance has from outside its prototype, if it has."""
        found = UsdGeom.PrimvarsAPI(self._prim).FindPrimvarWithInheritance("displayColor")
        return found.GetAttr().GetPath() if found and found.GetAttr().GetPrim() != self._prim else None

    def surfaces(self, deformation: Deformation) -> list[Surface]:
        looks = [self._materials.look(prim) if prim else None for prim in self.bound_materials()]
        kind = self._prim.GetTypeName()
        if kind == "Mesh":
            return [*self._mesh(looks, deformation)]
        if kind in ("Points", "BasisCurves"):
            return [surface] if (surface := self._points_or_curves(looks[0])) else []
        if (solid := self._solid(kind)) is None:
            self._source.warn("", f"Vitrail does not draw a {kind}. It is skipped.")
            return []
        axes, zeros = _AXES.get(self._get("axis", "Y"), _AXES["Y"]), np.zeros(len(solid.positions), int)
        positions, normals = finite(solid.positions[:, axes]), finite(solid.normals[:, axes])
        surface = Surface(positions, solid.indices.ravel(), normals=normals)
        return [self._dressed(surface, looks[0], {"constant": zeros})]

    def _get(self, name: str, default: Any = ()) -> Any:
        value = attribute.Get(self._time) if (attribute := self._prim.GetAttribute(name)) else None
        return default if value is None else value

    def _solid(self, kind: str) -> solids.Solid | None:
        radius, height = self._get("radius", 1.0), self._get("height", 2.0)
        match kind:
            case "Cube":
                return solids.box(np.full(3, self._get("size", 2.0)))
            case "Sphere":
                return solids.sphere(radius, _SEGMENTS)
            case "Cylinder" | "Cylinder_1" | "Cone":
                top, bottom = self._get("radiusTop", 0 if kind == "Cone" else radius), self._get("radiusBottom", radius)
                return solids.frustum(top, bottom, height, _SEGMENTS)
            case "Capsule" | "Capsule_1":
                radius = self._get("radiusTop", radius)
                return solids.capsule(radius, height + 2 * radius, _SEGMENTS)
            case "Plane":  # its width is along X, or along Z if it faces X
                sides = np.array([self._get("width", 2.0), self._get("length", 2.0)])
                return solids.plane(sides[::-1] if self._get("axis", "Z") == "Z" else sides)
        return None

    def _points(self) -> F32:
        if self._prim.GetAttribute("points").GetNumTimeSamples() > 1:
            self._source.warn("", "some meshes move point by point. They are drawn as they start.")
        return np.array(self._get("points"), np.float32).reshape(-1, 3)

    def _points_or_curves(self, look: Look | None) -> Surface | None:
        """A curve is drawn through its control points."""
        every = np.arange(len(points := self._points()))
        rows: dict[str, Ints] = {"constant": 0 * every, "vertex": every, "varying": every}
        elements = every[:, None]
        if len(counts := np.array(self._get("curveVertexCounts"), int)):
            rows["uniform"] = curves = self._owners(counts, len(points))
            elements = np.flatnonzero(curves[1:] == curves[:-1])[:, None] + (0, 1)
        return lines_or_points(self._source, self._dressed(Surface(points), look, rows), elements)

    def _owners(self, counts: Ints, total: int) -> Ints:
        if counts.min(initial=0) < 0 or counts.sum() != total:
            raise self._source.error(self._place, f"its counts do not sum to its {total:,} vertices. Correct them.")
        return np.arange(len(counts)).repeat(counts)

    def _mesh(self, looks: list[Look | None], deformation: Deformation) -> Iterator[Surface]:
        points, counts = self._points(), np.array(self._get("faceVertexCounts"), np.int32)
        indices = np.array(self._get("faceVertexIndices"), np.int32)
        if not len(points) or not len(indices):
            return
        self._source.reserve(len(indices) * (256 + 48 * len(deformation.shapes)), self._place)
        indices = checked_indices(self._source, self._place, indices, len(points))
        owners = self._owners(counts, len(indices))
        rows = {"constant": 0 * indices, "uniform": owners, "vertex": indices, "varying": indices}
        rows["faceVarying"] = corners = np.arange(len(indices))
        shapes = [{"positions": shape} for shape in deformation.shapes]
        vertices = Surface(points, joints=deformation.joints, weights=deformation.weights, blend_shapes=shapes)
        vertices = replace(vertices.take(indices), normals=self._normals(rows))

        starts = counts.cumsum() - counts
        if self._get("orientation", "") == "leftHanded":
            corners = ranges(starts + counts - 1, counts, -1)
        labels = np.zeros(len(counts), int)
        for label, subset in enumerate(self.subsets(), 1):
            labels[np.isin(np.arange(len(counts)), np.array(subset.GetIndicesAttr().Get(self._time) or (), int))] = (
                label
            )
        is_drawn = ~np.isin(np.arange(len(counts)), np.array(self._get("holeIndices"), int))
        # A subdivision surface is drawn as its cage, shaded smoothly.
        smoothing = BY_ANGLE if self._get("subdivisionScheme", "") in ("none", "bilinear") else _ONE_GROUP
        surface, sources, polygons = triangulated(
            self._source, vertices, Ragged(counts, corners).select(is_drawn), smoothing
        )
        faces = triangle_numbers(counts, np.flatnonzero(is_drawn)[polygons])
        labels = labels[is_drawn][polygons].repeat(3)
        order = np.argsort(labels, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else ():
            its_faces = chosen[::3] // 3 if faces is None else faces[chosen[::3] // 3]
            part = replace(surface.take(chosen), indices=np.arange(len(chosen)), faces=its_faces)
            its_rows = {name: numbers[sources[chosen]] for name, numbers in rows.items()}
            yield welded(self._dressed(part, looks[labels[chosen[0]]], its_rows))

    def _normals(self, rows: dict[str, Ints]) -> F32 | None:
        if (normals := self._primvar("normals", rows, 3)) is not None:
            return normals
        interpolation = UsdGeom.Mesh(self._prim).GetNormalsInterpolation()
        return self._spread("normals", self._get("normals"), rows.get(interpolation), 3)

    def _dressed(self, surface: Surface, look: Look | None, rows: dict[str, Ints]) -> Surface:
        """With its material, and the UVs and colours that this reads. `rows` are each vertex's, by interpolation."""
        color_name = look.color_name if look else "displayColor"
        if (colors := self._primvar(color_name, rows, 3)) is not None:
            alpha = None if look else self._primvar("displayOpacity", rows, 1)
            surface.colors = np.hstack([colors, np.ones_like(colors[:, :1]) if alpha is None else alpha]).clip(0, 1)
        sets = [self._uvs((name, *_UV_NAMES), rows) for name in (look.uv_names if look else ()) or _UV_NAMES[:1]]
        if all(uvs is not None for uvs in sets):
            surface.uvs = finite(np.array(sets) * (1, -1) + (0, 1))
        surface.material = look.material if look else plain_material(surface.colors)
        return surface

    def _uvs(self, names: tuple[str, ...], rows: dict[str, Ints]) -> F32 | None:
        return next((uvs for name in names if (uvs := self._primvar(name, rows, 2)) is not None), None)

    def _primvar(self, name: str, rows: dict[str, Ints], width: int) -> F32 | None:
        primvar = UsdGeom.PrimvarsAPI(self._prim).FindPrimvarWithInheritance(name) if name else None
        if not primvar or not primvar.HasValue():
            return None
        return self._spread(name, primvar.ComputeFlattened(self._time), rows.get(primvar.GetInterpolation()), width)

    def _spread(self, name: str, written: Any, rows: Ints | None, width: int) -> F32 | None:
        values = np.array(() if written is None else written, np.float32)
        if not values.size or rows is None:
            return None
        values = values.reshape(-1, 1) if width == 1 else np.atleast_2d(values)
        if values.shape[1] < width or rows.max(initial=0) >= len(values):
            self._source.warn(self._place, f"{name!r} has too few values for its interpolation. It is skipped.")
            return None
        return finite(values[rows, :width])


def shared_prim(prim: Any) -> Any:
    """The prim of its prototype, for one inside an instance."""
    return prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim
