"""Copying a subtree, or a whole scene, into a scene."""

import numpy as np

from ...core.arrays import F64, Ints
from ..model import NONE
from .capture import capture, capture_subtree
from .prefab import Prefab
from .sync import NodeSync


def copy_subtree(sync: NodeSync, source: NodeSync, root: int, parent: int, transforms: F64 | None) -> Ints:
    """The roots of the copies. They show even if the original is hidden, as one that only serves for copying is."""
    prefab = capture_subtree(source, root)
    prefab.columns["visible"][0] = prefab.columns["active"][0] = True
    prefab.columns["model_root"][0] |= len(prefab) > 1
    if transforms is not None:
        _pin_root(prefab)
    roots = sync.spawn(prefab, np.full(1 if transforms is None else len(transforms), parent))[:, 0].copy()
    if transforms is not None:
        sync.nodes.local[roots] = transforms
    return roots


def copy_scene(sync: NodeSync, source: NodeSync, name: str, parent: int, transforms: F64) -> Ints:
    return spawn_under_roots(sync, capture(source, source.nodes.listed()), name, parent, transforms)[0]


def spawn_under_roots(
    sync: NodeSync, prefab: Prefab, name: str, parent: int, transforms: F64, turn: F64 | None = None
) -> tuple[Ints, Ints]:
    """Each copy hangs from a new node, which stands for it and has its first player. Returns those, and the copies.

    A `turn`, for a single copy, is a node between the two, so that the root's transform stays the caller's.
    """
    roots = sync.add_empty(name, parent, transforms)
    rows = sync.spawn(prefab, roots if turn is None else sync.add_empty("Upright", roots.item(), turn[None]))
    sync.nodes.model_root[roots] = True
    if prefab.players:
        sync.nodes.player[roots] = sync.nodes.player[rows[:, prefab.players[0].members[0]]]
    return roots, rows


def _pin_root(prefab: Prefab) -> None:
    """An animation that moved the root would bring all copies to one place, so it lets go of that node."""
    for player in prefab.players:
        moved = np.concatenate([clip.moved for clip in player.clips.clips])
        player.targets[moved[player.targets[moved] == 0]] = NONE
    prefab.players = [player for player in prefab.players if (player.targets != NONE).any()]
