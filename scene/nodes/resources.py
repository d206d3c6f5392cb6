"""The meshes, materials and textures of a server's scenes, which nodes share by reference counting."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import NamedTuple

import numpy as np

from ...core.arrays import F64
from ...core.dataclass import dataclass
from ...core.rid import RID, RIDArray
from ...servers.rendering.server import RenderingServer
from ..model import Mesh, Surface
from ..model.normals import NormalSmoother
from ..rids import free_living
from .bounds import Shape
from .labels import Label


class Provenance(NamedTuple):
    """What a model's meshes take along into any file that they are saved in."""

    copyright: str
    image_files: dict[RID, bytes]  # by texture


@dataclass(slots=True, eq=False)
class Geometry:
    """A mesh on the server, or a multimesh that draws one many times."""

    mesh: RID
    origin: F64  # where its vertices' zero lies in the node's space
    shapes: list[Shape]
    materials: list[dict[str | None, RID]]  # for each surface, by variant; its own is under None
    source: Mesh  # its vertices, measured from `origin`. A device cannot give them back, and saving needs them
    provenance: Provenance
    variants: list[str]  # all that its file has
    copies: F64 | None = None  # for a multimesh: from the vertices to `origin`
    authored: dict[int, Surface] = field(default_factory=dict)  # surfaces as they were before tangents split them
    smoothers: dict[int, NormalSmoother | None] = field(default_factory=dict)  # of the surfaces that were updated
    label: tuple[Label, RID] | None = None  # with its texture

    def materials_of(self, variant: str | None) -> tuple[RID, ...]:
        return tuple(choices.get(variant, choices[None]) for choices in self.materials)


@dataclass(slots=True)
class _Record:
    """One counted resource."""

    needs: list[int]  # those that it counts as a user of
    users: int = 0
    keeps: object = None


class SharedResources:
    """A resource is freed with its last user, in whichever scene. RIDs that users made themselves pass uncounted."""

    def __init__(self, server: RenderingServer) -> None:
        self.server = server
        self.geometries: dict[int, Geometry] = {}  # by the RID that instances have as their base
        self.deformations = 0  # rises when a mesh's vertices change
        self._records: dict[int, _Record] = {}
        self._new: list[int] = []

    @contextmanager
    def uploading(self) -> Iterator[None]:
        """Whatever is made within is freed at its end, unless something uses it by then."""
        outer, self._new = self._new, []
        try:
            yield
        finally:
            new, self._new = self._new, outer
            self._drop(dict.fromkeys(new, 0))

    def own(self, rid: RID, needs: Iterable[int] = ()) -> RID:
        self._records[rid] = _Record([])
        self._new.append(rid)
        self.add_needs(rid, needs)
        return rid

    def add_needs(self, rid: int, needs: Iterable[int]) -> None:
        for need in filter(self._records.__contains__, needs):
            self._records[rid].needs.append(need)
            self._records[need].users += 1

    def retain(self, rids: RIDArray) -> None:
        for rid, count in self._counted(rids).items():
            self._records[rid].users += count

    def release(self, rids: RIDArray) -> None:
        self._drop(self._counted(rids))

    def keep(self, value: object, rids: RIDArray) -> None:
        """Hold a Python object for as long as one of these lives."""
        for rid in self._counted(rids):
            self._records[rid].keeps = value

    def are_whole(self, rids: RIDArray) -> bool:
        """Whether these and all that they need are still there, with the vertices that they began with."""
        found = np.unique(rids[rids != 0]).tolist()
        for rid in found:
            if rid not in self._records or (rid in self.geometries and self.geometries[rid].smoothers):
                return False
            found += self._records[rid].needs
        return bool(self.server.rids_are_alive(np.array(found, np.int64)).all())

    def _counted(self, rids: RIDArray) -> dict[int, int]:
        if not len(rids := rids[rids != 0]):
            return {}
        if len(rids) == 1:
            return {rids.item(): 1} if rids.item() in self._records else {}
        each, counts = np.unique(rids, return_counts=True)
        return {rid: count for rid, count in zip(each.tolist(), counts.tolist(), strict=True) if rid in self._records}

    def _drop(self, counts: dict[int, int]) -> None:
        waiting, unused = list(counts.items()), []
        for rid, count in waiting:
            if (record := self._records.get(rid)) is not None:
                record.users -= count
                if not record.users:
                    del self._records[rid]
                    self.geometries.pop(rid, None)
                    unused.append(rid)
                    waiting += ((need, 1) for need in record.needs)
        if unused:
            free_living(self.server, unused)
