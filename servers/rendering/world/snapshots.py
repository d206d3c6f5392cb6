"""Where everything was at one moment, for the `flow` output.

Items have no lasting rows, so a snapshot knows each by its instance and the number of its copy.
"""

import weakref
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ....core.camera import Camera
from ....core.camera_poses import CameraPoses
from ....core.checks import require_type
from ....core.dataclass import dataclass
from ....core.errors import UsageError
from ....core.guard import refuse_pickling
from ....core.indexing import groups
from ....core.rid import rows_of
from ..device.resources import Size
from ..materials.traits import Needs
from ..storage.geometry import Origin
from ..storage.meshes import Surface
from ..storage.storage import Storage
from .cameras import FLIP_Y, PERSPECTIVE, CameraArray
from .items import DrawItems


class Poses(NamedTuple):
    """Arrays with a row for each copy of each instance."""

    key: Ints
    instance: Ints  # its RID
    birth: F64  # of a particle, whose place a later one takes
    mesh: Ints
    transform: F64  # (N, 3, 4), from the mesh's coordinates to the world
    first_bone: Ints  # in the table of deformations
    bones: Ints
    first_weight: Ints


class Vertices(NamedTuple):
    """A surface's, as they were."""

    data: F32  # the positions come first in each row. Updates leave this array alone
    origin: Origin


class Snapshot:
    """Poses, skins, morphs, vertices and cameras as they were at one moment. Pass it to a render as `flow_to`.

    It holds nothing on the device, and needs no freeing.
    """

    def __init__(self, items: DrawItems, scenarios: Ints, cameras: Sequence[Camera] | None) -> None:
        storage, found = items.storage, items.members(scenarios)[0]
        found = found[items.seen_on[found] != 0]
        self._storage, self._scenarios = weakref.ref(storage), storage.scenarios.rids[scenarios]
        self._cameras = cameras
        self._poses = _poses(items, found[np.unique(_keys(items, found), return_index=True)[1]])
        self._vertices: dict[tuple[int, int], Vertices] = {}
        for item in found[np.unique(items.bin[found], return_index=True)[1]].tolist():
            surface = items.bins.by_number[items.bin.item(item)].surface
            self._vertices[items.mesh.item(item), surface.number] = kept = vertices_of(surface)
            kept.data.flags.writeable = False
        deforms = (items.scenarios.needs[scenarios] & Needs.DEFORMATIONS).any()
        self._deformations = storage.deformations.texels[: None if deforms else 0].copy()

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    def __repr__(self) -> str:
        return f"Snapshot({len(self._poses.key):,} poses, {len(self._cameras or ()):,} cameras)"


@dataclass(frozen=True, eq=False)
class FlowViews:
    """For each view of a render, the camera in a snapshot that its flow leads to."""

    snapshot: Snapshot
    earlier: CameraArray
    projections: F32  # (N, 2, 3, 4), now and then: from about the camera, to a pixel of the whole picture times w

    @staticmethod
    def of(snapshot: Snapshot, storage: Storage, scenarios: Ints, cameras: Sequence[Camera], size: Size) -> "FlowViews":
        require_type(snapshot, Snapshot, "flow_to")
        shown = storage.scenarios.rids[scenarios[scenarios != 0]]
        if snapshot._storage() is not storage or not np.isin(shown, snapshot._scenarios).all():
            raise UsageError("flow_to is a snapshot of another scene or scenario. Take one of what you render.")
        now, then = CameraArray.of(cameras, size), CameraArray.of(earlier_cameras(snapshot, cameras), size)
        return FlowViews(snapshot, then, np.stack((_to_pixels(now, size), _to_pixels(then, size)), 1, dtype=np.float32))

    def __getitem__(self, views: slice | Ints) -> "FlowViews":
        return FlowViews(self.snapshot, self.earlier[views], self.projections[views])

    @property
    def key(self) -> object:
        """Equal for the same flow."""
        return weakref.ref(self.snapshot), self.earlier.key, self.projections.tobytes()

    @property
    def deformations(self) -> F32:
        return self.snapshot._deformations

    def poses(self, items: DrawItems, found: Ints) -> tuple[Poses, Bools]:
        """Which of these items the snapshot has, and the poses of those."""
        poses, keys = self.snapshot._poses, _keys(items, found)
        if not len(poses.key):
            return poses, np.zeros(len(found), np.bool_)
        rows = poses.key.searchsorted(keys).clip(max=len(poses.key) - 1)
        known = (poses.key[rows] == keys) & (poses.instance[rows] == items.instances.rids[items.instance[found]])
        known &= poses.birth[rows] == _births(items, found)
        return Poses._make(column.take(rows[known], axis=0) for column in poses), known

    def vertices(self, mesh: int, surface: int) -> Vertices | None:
        return self.snapshot._vertices.get((mesh, surface))


def earlier_cameras(snapshot: Snapshot, cameras: Sequence[Camera]) -> Sequence[Camera]:
    """The snapshot's camera for each of these."""
    earlier = cameras if snapshot._cameras is None else snapshot._cameras
    if len(earlier) == len(cameras):
        return earlier
    if len(earlier) != 1:
        raise UsageError(
            f"flow_to has {len(earlier):,} cameras, and the render {len(cameras):,}. "
            "Take the snapshot with one camera, or with one for each view."
        )
    return CameraPoses(earlier[0], np.broadcast_to(earlier[0].transform, (len(cameras), 4, 4)))


def vertices_of(surface: Surface) -> Vertices:
    return Vertices(surface.gaussians.centers.T if surface.gaussians else surface.vertex_data, surface.origin)


def _keys(items: DrawItems, found: Ints) -> Ints:
    return items.instance[found].astype(np.int64) << 32 | items.copy[found]


def _births(items: DrawItems, found: Ints) -> F64:
    births, bases, table = np.zeros(len(found)), items.base[found], items.storage.particles
    particles = np.flatnonzero(table.alive(bases))
    for base, places in groups(bases[particles]):
        births[particles[places]] = table[base].born[items.copy[found[particles[places]]]]
    return births


def _poses(items: DrawItems, found: Ints) -> Poses:
    instances, skeletons, rows = items.instances, items.storage.skeletons, items.instance[found]
    transforms, bones = items.transform[found, :3].astype(np.float64), rows_of(items.skeleton[found])
    if items.remainder is not None:
        transforms[..., 3] += items.remainder[found]
        transforms[..., 3] -= np.einsum("nij,nj->ni", transforms[..., :3], items.bins.origin[items.bin[found]])
    return Poses(
        _keys(items, found),
        instances.rids[rows],
        _births(items, found),
        items.mesh[found],
        transforms,
        skeletons.start[bones],
        np.where(skeletons.alive(items.skeleton[found]), skeletons.bones[bones], 0),
        instances.weights_start[rows],
    )


def _to_pixels(cameras: CameraArray, size: Size) -> F64:
    """Pixels are measured from the picture's centre. Unlike `CameraArray.clip`, it takes mixed kinds of projection."""
    perspective = (cameras.projections & PERSPECTIVE != 0)[:, None]
    per_metre = np.divide(size, 2) / cameras.windows[:, 1]
    per_metre[cameras.projections & FLIP_Y == 0, 1] *= -1
    rows = np.zeros((len(cameras), 3, 4))
    rows[:, 2, :3], rows[:, 2, 3:] = -cameras.axes[:, 2] * perspective, ~perspective
    rows[:, :2, :3] = cameras.axes[:, :2]
    rows[:, :2] = per_metre[..., None] * (rows[:, :2] - cameras.windows[:, 0, :, None] * rows[:, 2:])
    return rows
