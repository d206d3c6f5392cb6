"""Following changes to the materials of a model's geoms, sites and skins.

MuJoCo's material decides texture coordinates too, so a shape that gets another one gets a new mesh.
"""

import numpy as np

from ...core.arrays import F32, Bools, Ints
from ...core.errors import UsageError
from ..formats.mjcf.compiled import MjModel, column_of
from ..formats.mjcf.materials import colors_of, opacities_of
from ..formats.mjcf.meshes import Meshes
from ..formats.mjcf.nodes import FlatModel
from ..model import NONE, Model
from ..model.tangents import add_tangents
from ..nodes.node_array import NodeArray
from ..nodes.upload import upload
from ..scene import Scene
from ..worlds.worlds import Worlds

_FIELDS = ("texid", "texrepeat", "texuniform", "emission", "specular", "shininess", "metallic", "roughness")
MATERIAL_ARRAYS = [f"mat_{name}" for name in _FIELDS]


class Appearance:
    """What each shape's mesh was made with. The shapes are the geoms, then the sites, and then the skins."""

    def __init__(self, model: MjModel, flat: FlatModel, scene: Scene) -> None:
        self._model, self._segments, self._horizon = model, flat.segments, flat.horizon
        self._kinds = [kind for kind in ("geom", "site", "skin") if kind in flat.ranges]
        self._elements = [(kind, index) for kind in self._kinds for index in range(len(flat.ranges[kind]))]
        self.nodes = scene.nodes[np.array([node for kind in self._kinds for node in flat.ranges[kind]], np.intp)]
        self._made_with = self._inputs()

    def colors(self) -> F32:
        return colors_of(self._model, column_of(self._model, self._kinds, "rgba"), self._materials())

    def follow(self, worlds: Worlds | None) -> None:
        inputs = self._inputs()
        self._make_again((inputs != self._made_with).any(axis=1), worlds)
        self._made_with = inputs

    def follow_texture(self, texture: int, worlds: Worlds | None) -> None:
        materials = np.flatnonzero((self._model.mat_texid == texture).any(axis=1))
        self._make_again(np.isin(self._materials(), materials), worlds)

    def _make_again(self, stale: Bools, worlds: Worlds | None) -> None:
        if not stale.any():
            return
        model, materials, colors = self._model, self._materials(), self.colors()
        # All users of a textured material are made together, or each would come to hold its own copy of the images.
        textured = np.flatnonzero((model.mat_texid != NONE).any(axis=1))
        chosen = np.flatnonzero(stale | np.isin(materials, np.intersect1d(materials[stale], textured)))
        meshes = Meshes(model, self._segments, self._horizon)
        numbers = np.array([meshes.of_element(*self._elements[each], colors[each]) for each in chosen.tolist()])
        add_tangents(made := Model.of_meshes("MuJoCo", meshes.meshes))
        resources = self.nodes._sync.resources
        with resources.uploading():
            for number, geometry in enumerate(upload(resources, made).columns["geometry"].tolist()):
                nodes = self.nodes[chosen[numbers == number]]
                _set_geometry(nodes, geometry)
                if worlds is not None:
                    _set_geometry(worlds[nodes]._nodes, geometry)

    def _inputs(self) -> np.ndarray:
        """A row for each shape. Its colour is a tint, and is a part of the material only where that glows."""
        model, materials, colors = self._model, self._materials(), self.colors()
        fields = np.column_stack([getattr(model, name) for name in MATERIAL_ARRAYS])
        fields = np.pad(fields, ((0, 1), (0, 0)))[materials]  # NONE picks the added row
        glows = np.append(model.mat_emission > 0, False)[materials]
        return np.column_stack([materials, opacities_of(colors), colors[:, :3] * glows[:, None], fields])

    def _materials(self) -> Ints:
        model = self._model
        materials = column_of(model, self._kinds, "matid")
        for name, numbers, count in ("matid", materials, model.nmat), ("mat_texid", model.mat_texid, model.ntex):
            if len(wrong := numbers[(numbers < NONE) | (numbers >= count)]):
                raise UsageError(f"The model has a {name} of {wrong[0]}. Set one below {count}, or -1 for none.")
        return materials


def _set_geometry(nodes: NodeArray, geometry: int) -> None:
    nodes._sync.set_geometry(nodes._rows, geometry)
