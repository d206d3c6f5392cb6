"""3MF, with its materials and production extensions. Like STL it is drawn flat: the facets are what is printed."""

from functools import cache

import numpy as np

from ....core.errors import AssetError
from ...model import NONE, Mesh, Model, Surface
from ..archive import Archive
from ..markup import MAX_DEPTH, parse_xml
from ..polygons.geometry import Geometry, checked_indices, placed_elements
from ..source import Source
from ..tree import Tree, to_metres_upright
from .parts import Object, Part, Placement
from .properties import Properties

_USUAL_PART = "3D/3dmodel.model"
_MAX_NESTING = MAX_DEPTH // 4


def read(source: Source) -> Model:
    return _Package(source).model()


class _Package:
    """Builds a model from a package's build items and the objects that they place."""

    def __init__(self, source: Source) -> None:
        self._source, self._archive, self._tree = source, Archive(source, source.read(growth=1)), Tree(source)
        self._part = cache(lambda name: Part(source, self._archive.read(name), name))
        self._properties = cache(lambda part: Properties(source, self._archive, part))
        self._meshes: list[Mesh] = []
        self._mesh_numbers: dict[int, int] = {}
        self._node_counts: dict[tuple[int, int], int] = {}

    def model(self) -> Model:
        part, name = self._part(self._find(self._main_part())), self._source.path.stem
        self._tree.require_room(sum(self._node_count(part, item, 0) for item in part.items))
        root = self._tree.add(name, NONE, to_metres_upright(part.unit, "z"))
        for item in part.items:
            self._place(part, item, root)
        if not self._meshes:
            raise self._source.error("", "it builds nothing to draw. Check that the export had a mesh.")
        return Model(name, self._tree.nodes(), self._meshes)

    def _main_part(self) -> str:
        targets = []

        def relationship(_: str, attributes: dict[str, str]) -> None:
            if attributes.get("Type", "").endswith("/3dmodel"):
                targets.append(attributes["Target"])

        if "_rels/.rels" in self._archive.names:
            parse_xml(self._source, self._archive.read("_rels/.rels"), "_rels/.rels", relationship)
        return targets[0] if targets else _USUAL_PART

    def _find(self, reference: str) -> str:
        try:
            return self._archive.find(reference)
        except AssetError as error:
            raise self._source.error("", str(error)) from None

    def _object(self, part: Part, placement: Placement) -> tuple[Part, Object]:
        part = self._part(self._find(placement.part)) if placement.part else part
        if placement.object not in part.objects:
            raise self._source.error(part.name, f"it lacks the object {placement.object}. Export the file again.")
        return part, part.objects[placement.object]

    def _node_count(self, part: Part, placement: Placement, depth: int) -> int:
        """Counted before any is made, so that a file with too many is refused at once."""
        part, found = self._object(part, placement)
        if depth > _MAX_NESTING:
            cause = f"its components hold themselves, or are nested past the limit of {_MAX_NESTING}. Flatten them."
            raise self._source.error(repr(found.name), cause)
        if (key := (id(found), depth)) not in self._node_counts:
            self._node_counts[key] = 1 + sum(self._node_count(part, each, depth + 1) for each in found.components)
        return self._node_counts[key]

    def _place(self, part: Part, placement: Placement, parent: int) -> None:
        part, found = self._object(part, placement)
        if id(found) not in self._mesh_numbers:
            surfaces = self._surfaces(part, found)
            self._mesh_numbers[id(found)] = len(self._meshes) if surfaces else NONE
            self._meshes += [Mesh(found.name, surfaces)] if surfaces else []
        node = self._tree.add(found.name, parent, placement.transform, self._mesh_numbers[id(found)])
        for component in found.components:
            self._place(part, component, node)

    def _surfaces(self, part: Part, found: Object) -> list[Surface]:
        vertices = Geometry(np.array(found.coordinates).reshape(-1, 3), np.empty((0, 3), int))
        triangles = checked_indices(
            self._source, repr(found.name), np.array(found.corners), len(vertices.positions)
        ).reshape(-1, 3)
        properties = np.tile(np.array([found.group, *[found.index] * 3], np.int32), (len(triangles), 1))
        own = np.array(found.properties).reshape(-1, 5)
        properties[own[:, 0]] = own[:, 1:]
        placed = placed_elements(self._source, vertices.positions, triangles)
        triangles, properties, faces = triangles[placed], properties[placed], np.flatnonzero(placed)
        order = np.argsort(properties[:, 0], kind="stable")
        groups, starts = np.unique(properties[order, 0], return_index=True)
        return [
            surface
            for group, rows in zip(groups.tolist(), np.split(order, starts[1:]), strict=False)
            for surface in self._properties(part).surfaces(
                vertices.subset(triangles[rows]).numbered(faces[rows]), group, properties[rows, 1:]
            )
        ]
