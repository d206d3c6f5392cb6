"""Changing the vertices of a mesh that a scene already draws."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array
from ...core.checks import as_array
from ...core.errors import UsageError
from ...core.rid import RID
from ...servers.rendering.server import RenderingServer
from ..formats.arrays import VERTEX_ARRAYS, changed_surface, with_sides_apart
from ..model import Material, Surface
from ..model.normals import NormalSmoother
from ..model.tangents import TANGENT_PARAMETERS, with_tangents
from .bounds import Shape
from .resources import Geometry, SharedResources
from .upload import add_surface


def arrays_of(geometry: Geometry, index: int) -> dict[str, Array]:
    """Copies, numbered as `update_surface` takes them."""
    surface = geometry.authored.get(index, geometry.source.surfaces[index])
    arrays = {name: getattr(surface, name) for name in (*VERTEX_ARRAYS, "indices")}
    if surface.gaussians:  # their colours are only for programs that draw them as points
        arrays.clear()
    arrays["positions"] = surface.positions + geometry.origin
    return {name: array.copy() for name, array in arrays.items() if array is not None}


def update_surface(resources: SharedResources, geometry: Geometry, index: int, given: dict[str, Any]) -> None:
    """Overwrite in place if the arrays keep their shapes, and else upload the mesh again."""
    server, drawn = resources.server, geometry.source.surfaces[index]
    before = geometry.authored.get(index, drawn)
    if before.gaussians and (given.keys() - {"positions"} or _is_resized(before, given)):
        count = len(before.positions)
        raise UsageError(f"Gaussian splats can only be moved. Pass {count:,} positions, and nothing else.")
    if before.primitive == "lines":
        given = {name: _by_vertex(value, name) for name, value in given.items()}
    authored = changed_surface(before, given)
    if "positions" in given:
        authored.positions -= geometry.origin
    resized = len(authored.positions) != len(before.positions)
    smoother = None if resized or given.keys() & {"indices", "normals"} else geometry.smoothers.get(index)
    reshaped = bool(given.keys() & {"positions", "indices"}) and authored.primitive.startswith("triangle")
    if reshaped and before.normals is not None and "normals" not in given:
        smoother = smoother or NormalSmoother(authored if resized else replace(before, indices=authored.indices))
        authored.normals = smoother(authored.positions)
    surface = with_sides_apart(authored)
    if drawn.tangents is not None and "tangents" not in given and given.keys() - {"colors"}:
        material = _tangent_material(server, server.mesh_surface_get_material(geometry.mesh, index))
        fresh = with_tangents(replace(surface, tangents=None, material=material))
        surface = surface if fresh.tangents is None else fresh
    surface, recounted = replace(surface, dynamic=True), _corners(authored) != _corners(before)

    if drawn.dynamic and _layout(surface) == _layout(drawn) and not (drawn.width and "indices" in given):
        changed = (name for name in VERTEX_ARRAYS if getattr(surface, name) is not getattr(drawn, name))
        indices = None if surface.indices is drawn.indices else surface.indices
        server.mesh_surface_update(geometry.mesh, index, indices=indices, **{n: getattr(surface, n) for n in changed})
    else:
        _upload_again(server, geometry, index, surface, recounted)
    geometry.source.surfaces[index], geometry.shapes[index] = surface, Shape(surface)
    geometry.authored[index], geometry.smoothers[index] = authored, smoother
    if recounted:
        geometry.source.surfaces[:] = map(_unnumbered, geometry.source.surfaces)
        geometry.authored |= {each: _unnumbered(kept) for each, kept in geometry.authored.items()}
    resources.deformations += 1


def _corners(surface: Surface) -> int:
    return len(surface.positions) if surface.indices is None else surface.indices.size


def _unnumbered(surface: Surface) -> Surface:
    """With other triangles than its file's, a mesh's faces are counted in order."""
    return replace(surface, faces=None)


def _is_resized(surface: Surface, given: dict[str, Any]) -> bool:
    return "positions" in given and as_array(given["positions"], "positions").shape != surface.positions.shape


def _by_vertex(value: ArrayLike, name: str) -> Array:
    """The ends of lines may come in pairs, as `add_lines` takes them."""
    array = as_array(value, name)
    return array.reshape(2 * len(array), array.shape[2]) if array.ndim == 3 and array.shape[1] == 2 else array


def _layout(surface: Surface) -> list[object]:
    return [surface.primitive, surface.indices is None, *(np.shape(getattr(surface, name)) for name in VERTEX_ARRAYS)]


def _tangent_material(server: RenderingServer, material: RID | None) -> Material:
    """Just what decides the tangents."""
    if material is None or server.material_get_shader(material):
        return Material()
    parameters: dict[str, Any] = {name: server.material_get_param(material, name) for name in TANGENT_PARAMETERS}
    return Material("", parameters)


def _upload_again(server: RenderingServer, geometry: Geometry, index: int, surface: Surface, recounted: bool) -> None:
    mesh, old = geometry.mesh, geometry.source.surfaces
    materials = [server.mesh_surface_get_material(mesh, each) for each in range(len(old))]

    def fill(surfaces: list[Surface]) -> None:
        server.mesh_clear(mesh)
        for each, material in zip(surfaces, materials, strict=True):
            add_surface(server, mesh, each, material)

    new = [*old[:index], surface, *old[index + 1 :]]
    try:
        fill([*map(_unnumbered, new)] if recounted else new)
    except UsageError:
        fill(old)
        raise
