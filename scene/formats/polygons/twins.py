"""Faces that are written twice, once for each side, as in ShapeNet and in whatever SketchUp exports.

Drawn from both sides, twins would fight for the same depth. So each is drawn only from its front.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ....core.arrays import Bools, Ints
from ...model import NONE, Material, Mesh, Model, Surface
from ...model.tangents import triangles_of
from ...model.trs import unit
from .hashing import Hashes, edge_hashes, outline_hashes, place_hashes

_FLAT = 0.999  # the cosine between two halves of a quad


def have_twins(outlines: Hashes) -> Bools:
    """For which of these `outline_hashes` the same polygon is there with the opposite winding."""
    ordered = np.sort(np.abs(outlines))
    if not (ordered[1:] == ordered[:-1]).any():
        return np.zeros(len(outlines), bool)
    ordered = np.sort(outlines)
    return (ordered.take(np.searchsorted(ordered, -outlines), mode="clip") == -outlines) & (outlines != 0)


def separate_twins(model: Model) -> None:
    """Move the twins of double-sided surfaces into surfaces of their own, whose materials are single-sided."""
    copies: dict[Material, Material] = {}

    def single_sided(material: Material) -> Material:
        if material not in copies:
            copies[material] = replace(material, parameters=material.parameters | {"double_sided": False})
        return copies[material]

    for meshes in _meshes_that_move_together(model):
        places = {
            surface: place_hashes(surface.positions)
            for mesh in meshes
            for surface in mesh.surfaces
            if surface.primitive == "triangles" and surface.material.parameters.get("double_sided")
            if not surface.blend_shapes  # which may part them
        }
        if not places:
            continue
        outlines = {surface: outline_hashes(hashes, _triangles(surface)) for surface, hashes in places.items()}
        found = have_twins(np.concatenate([*outlines.values()]))
        if len(places) > 1 and not found.all():  # within one material, it does not show which twin wins
            found[_in_twin_quads(places, ~found)] = True
        if not found.any():
            continue
        for mesh in meshes:
            _number_faces(mesh)
        parts: dict[Surface, list[Surface]] = {}
        for surface, twins in zip(outlines, np.split(found, np.cumsum([*map(len, outlines.values())])), strict=False):
            if twins.any():
                paired = _facing_forwards(_part(surface, twins))
                paired.material = single_sided(surface.material)
                paired.variants = {index: single_sided(each) for index, each in surface.variants.items()}
                parts[surface] = [paired] if twins.all() else [_part(surface, ~twins), paired]
        for mesh in meshes:
            mesh.surfaces = [part for surface in mesh.surfaces for part in parts.get(surface, [surface])]
    for animation in model.animations:
        animation.parameters.extend(
            [
                replace(track, target=replace(track.target, holder=copies[holder]))
                for track in animation.parameters
                if isinstance(holder := track.target.holder, Material) and holder in copies
            ]
        )


def _number_faces(mesh: Mesh) -> None:
    """As the server would, so that they keep their numbers in other surfaces."""
    first = 0
    for surface in mesh.surfaces:
        if surface.primitive.startswith("triangle"):
            if surface.faces is None:
                surface.faces = first + np.arange(len(triangles_of(surface)), dtype=np.int32)
            first = max(first, int(surface.faces.max()) + 1)


def _in_twin_quads(places: dict[Surface, Hashes], unpaired: Bools) -> Ints:
    """The triangles of flat quads whose twin is cut along the other diagonal, numbered through all the surfaces."""
    hashes = np.concatenate([*places.values()])
    ordered = np.sort(hashes)
    is_repeated = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
    starts = np.cumsum([0, *map(len, places.values())])
    corners = np.concatenate([_triangles(surface) + start for surface, start in zip(places, starts, strict=False)])
    candidates = np.flatnonzero(unpaired & is_repeated[corners].all(axis=1))
    corners = corners[candidates]

    # A diagonal is an edge that two triangles of one side run along in opposite directions.
    edges = edge_hashes(hashes[corners], hashes[np.roll(corners, -1, axis=1)]).ravel()
    order = np.abs(edges).argsort()
    meet = np.flatnonzero(edges[order[:-1]] == -edges[order[1:]])
    one, other = order[meet] // 3, order[meet + 1] // 3
    outlines = outline_hashes(hashes, corners)
    paired = have_twins(outlines[one] + outlines[other])  # outlines add up, as areas do
    one, other = one[paired], other[paired]

    points = np.concatenate([surface.positions for surface in places])[corners[[one, other]]]
    normals = unit(np.cross(points[..., 1, :] - points[..., 0, :], points[..., 2, :] - points[..., 0, :]))
    is_flat = (normals[0] * normals[1]).sum(axis=1) > _FLAT  # or else the four are a tetrahedron
    return candidates[np.concatenate((one[is_flat], other[is_flat]))]


def _meshes_that_move_together(model: Model) -> list[list[Mesh]]:
    """Exporters often give each material a node of its own, so twins are looked for among siblings in one place."""
    nodes, groups = model.nodes, defaultdict[object, list[Mesh]](list)
    moving: set[object] = {track.node for animation in model.animations for track in animation.tracks}
    moving |= {track.target.holder for animation in model.animations for track in animation.parameters}
    moving |= {*nodes.copies, *nodes.skins, *nodes.hidden}
    users = defaultdict(list)
    for node in np.flatnonzero(nodes.meshes != NONE).tolist():
        users[int(nodes.meshes[node])].append(node)
    for mesh, (node, *others) in users.items():
        is_alone = others or node in moving or (nodes.parents[node] == NONE and len(model.subscenes) > 1)
        groups[mesh if is_alone else (nodes.parents[node], nodes.transforms[node].tobytes())].append(model.meshes[mesh])
    return list(groups.values())


def _triangles(surface: Surface) -> Ints:
    return (np.arange(len(surface.positions)) if surface.indices is None else surface.indices).reshape(-1, 3)


def _part(surface: Surface, chosen: Bools) -> Surface:
    vertices, indices = np.unique(_triangles(surface)[chosen].ravel(), return_inverse=True)
    return replace(
        surface.take(vertices), indices=indices, faces=None if surface.faces is None else surface.faces[chosen]
    )


def _facing_forwards(surface: Surface) -> Surface:
    """Where a file gives both twins the same normals, turn those that point backwards, as a back face's are."""
    if surface.normals is None:
        return surface
    triangles = _triangles(surface)
    a, b, c = surface.positions[triangles.T]
    backwards = (np.cross(b - a, c - a) * surface.normals[triangles].sum(axis=1)).sum(axis=1) < 0
    keys, indices = np.unique((2 * triangles + backwards[:, None]).ravel(), return_inverse=True)
    turned = replace(surface.take(keys >> 1), indices=indices)
    for vectors in (turned.normals, turned.tangents):
        if vectors is not None:
            vectors[keys & 1 == 1] *= -1
    return turned
