"""What `motion.glsl` reads to place each vertex a second time, as it was in a snapshot.

Vertex attributes are scarce, so the earlier transforms are a table. Bones, weights and vertices follow them in it.
"""

import numpy as np

from ....core.arrays import F32, Ints
from ....core.errors import UsageError
from ....core.indexing import groups
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..world.billboards import face_cameras
from ..world.bins import Bin
from ..world.snapshots import FlowViews, Vertices, vertices_of

_NONE = -1
_MOST_TEXELS = 1 << 24  # places in the table are floats


def earlier_table(batch: ViewBatch, flow: FlowViews) -> F32:
    """Four texels for each visible item: the rows of its transform about the snapshot's camera; and the places of its
    first bone, weight and vertex, with whether the snapshot has it at all.
    """
    items, (found, views) = batch.items, batch.visibility.visible
    table = np.zeros((len(found), 4, 4), np.float32)
    table[:, 3, :3] = _NONE
    poses, known = flow.poses(items, found)
    found, views, rows = found[known], views[known], table[known]
    bins, parts = items.bin[found], [table.reshape(-1, 4), flow.deformations]

    offsets = poses.transform[..., 3] - flow.earlier.positions[views]
    if items.bins.has_origins:
        offsets += np.einsum("nij,nj->ni", poses.transform[..., :3], items.bins.origin[bins])
    rows[:, :3, :3], rows[:, :3, 3] = poses.transform[..., :3], offsets
    if batch.visibility.needs & Needs.BILLBOARD:
        face_cameras(rows, items.bins.needs[bins], items.mirrored[found], flow.earlier.axes[views])

    start, end = len(parts[0]), len(parts[0]) + len(parts[1])
    rows[:, 3, 0] = start + poses.first_bone
    rows[:, 3, 1] = np.where(poses.first_weight < 0, _NONE, start + poses.first_weight)
    for places in _by_surface(bins, poses.mesh):
        bin, bones = items.bins.by_number[bins.item(places[0])], poses.bones[places]
        surface, then = bin.surface, flow.vertices(poses.mesh.item(places[0]), bin.surface.number)
        now = vertices_of(surface)
        if then is None or len(then.data) != len(now.data):
            continue
        rows[places, 3, 3] = bones >= surface.bones if bin.skinned else bones * surface.bones == 0
        if not np.may_share_memory(then.data, now.data):
            parts.append(_displacements(bin, then, now))
            rows[places, 3, 2], end = end, end + len(parts[-1])
    if end > _MOST_TEXELS:
        raise UsageError(
            f"The poses and the updated vertices in view take {end:,} texels, past flow's limit of {_MOST_TEXELS:,}. "
            "Hide some meshes, and draw their flow separately."
        )
    table[known] = rows
    return np.concatenate(parts)


def _by_surface(bins: Ints, meshes: Ints) -> list[Ints]:
    """The places of the items that share a bin now, and shared a mesh then."""
    return [places for _, places in groups(np.unique(meshes, return_inverse=True)[1].astype(np.int64) << 32 | bins)]


def _displacements(bin: Bin, then: Vertices, now: Vertices) -> F32:
    """From each vertex to where it was."""
    moves = then.data[:, :3] - now.data[:, :3] + np.subtract(then.origin or 0, now.origin or 0)
    if widening := bin.surface.widening:
        moves = widening.corners(moves)[:, :3]
    return np.pad(moves.astype(np.float32), ((0, 0), (0, 1)))
