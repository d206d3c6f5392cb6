"""Nodes as plain data, from which a scene spawns any number of copies."""

from dataclasses import field

import numpy as np

from ...core.arrays import F32, Array, Bools, Ints
from ...core.dataclass import dataclass
from ...core.rid import RIDArray
from ..model import NONE, Lens, Light, Subscene
from .emitters import Emitter
from .playback import PlayerTemplate
from .skinning import Rig


@dataclass(eq=False)
class Prefab:
    """A forest whose meshes are on the server already. Its parts name nodes by their index in it."""

    parents: Ints
    columns: dict[str, np.ndarray]  # some of the node table's; always `names`, `local` and `geometry`
    lights: dict[int, Light] = field(default_factory=dict)
    lenses: dict[int, Lens] = field(default_factory=dict)
    weights: dict[int, F32] = field(default_factory=dict)
    rigs: list[Rig] = field(default_factory=list)
    players: list[PlayerTemplate] = field(default_factory=list)
    subscenes: list[Subscene] = field(default_factory=list)  # of a file
    default_subscene: int = 0
    emitters: dict[int, Emitter] = field(default_factory=dict)
    is_upright: bool = False  # as its model
    originals: RIDArray | None = None  # the instances of the live nodes that it was taken from

    def __len__(self) -> int:
        return len(self.parents)

    def active_in(self, subscene: int) -> Bools:
        """False for the roots that are not in it."""
        active = self.parents != NONE
        active[self.subscenes[subscene].roots] = True
        return active


def as_names(names: list[str]) -> Array:
    return np.array(names, np.object_)
