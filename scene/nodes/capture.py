"""Taking a snapshot of some of a scene's nodes, as a prefab."""

import numpy as np

from ...core.arrays import F64, Ints
from ..model import NONE
from .playback import PlayerTemplate
from .prefab import Prefab, as_names
from .skinning import Rig
from .slots import distinct, positions_in
from .sync import NodeSync
from .table import COPIED


def capture(sync: NodeSync, rows: Ints, bare: int = 0) -> Prefab:
    """These nodes as they are now, in this order. They include the joints of their skins.

    The last `bare` of them are taken without their meshes, lights and cameras.
    """
    nodes, order, whole = sync.nodes, np.argsort(rows), rows[: len(rows) - bare]
    rising, order = rows[order], np.append(order, NONE)

    def index(some: Ints) -> Ints:
        return order[positions_in(rising, some)]

    def indexed(some: list[int]) -> list[int]:
        return index(np.array(some, np.intp)).tolist()

    sync.bring_up_to_date(rows)
    prefab = Prefab(index(nodes.parents[rows]), {name: getattr(nodes, name)[rows] for name in COPIED})
    prefab.originals = nodes.instance[rows]
    for name, value in (("geometry", 0), ("original", 0), ("visible", True), ("active", True)):
        prefab.columns[name][len(whole) :] = value
    lights = sync.lights.snapshot(whole)
    prefab.lights = dict(zip(indexed(list(lights)), lights.values(), strict=True))
    emitters = sync.emitters.snapshot(whole)
    prefab.emitters = dict(zip(indexed(list(emitters)), emitters.values(), strict=True))
    cameras = sorted(sync.lenses.keys() & whole.tolist()) if sync.lenses else []
    prefab.lenses = dict(zip(indexed(cameras), map(sync.lenses.__getitem__, cameras), strict=True))
    morphed = np.flatnonzero(nodes.weight_count[whole]).tolist()
    prefab.weights = {node: sync.morphs.get(rows[node]) for node in morphed}
    for rig in _rigs_of(sync, whole):
        meshes = index(rig.meshes)
        prefab.rigs.append(Rig(index(rig.joints), rig.inverse_binds, meshes[(meshes != NONE) & (meshes < len(whole))]))

    players = []
    for table, slots, members in sync.players.of(nodes.player[rows]):
        by_slot = np.argsort(slots, kind="stable")
        each, starts = np.unique(slots[by_slot], return_index=True)
        for slot, own in zip(each.tolist(), np.split(members[by_slot], starts[1:]), strict=True):
            if ((targets := index(table.targets[slot])) != NONE).any():
                players.append((table.order[slot], PlayerTemplate(table.clips, targets, own, table.state_of(slot))))
    prefab.players = [player for _, player in sorted(players, key=lambda player: player[0])]
    return prefab


def capture_subtree(sync: NodeSync, root: int) -> Prefab:
    """A prefab with one root, which is its first node.

    A skinned mesh is nothing without its joints. Those outside the subtree come along, with their ancestors, and hang
    from the root just as they stand to it now.
    """
    nodes = sync.nodes
    inside = nodes.below(np.array([root]))
    rows = np.append(root, nodes.in_order(inside[inside != root]))
    joints = np.concatenate([inside, *(rig.joints for rig in _rigs_of(sync, inside))])
    outside, level = inside[:0], np.setdiff1d(joints, inside)
    while len(level):
        outside = np.union1d(outside, level)
        level = np.setdiff1d(nodes.parents[level], np.append(outside, NONE))
    prefab = capture(sync, np.concatenate([rows, nodes.in_order(outside)]), bare=len(outside))
    if len(outside):
        _hang_from_root(prefab, np.linalg.pinv(sync.world(rows[:1])[0]))
    prefab.parents[0] = NONE
    return prefab


def _rigs_of(sync: NodeSync, rows: Ints) -> list[Rig]:
    return [sync.skins.rigs[skeleton] for skeleton in distinct(sync.nodes.skeleton[rows]).tolist() if skeleton]


def _hang_from_root(prefab: Prefab, transform: F64) -> None:
    """Put the other roots under a new child of the first, since an animation may overwrite their own transforms."""
    prefab.parents = np.append(np.where(prefab.parents == NONE, len(prefab), prefab.parents), 0)
    prefab.originals = None if prefab.originals is None else np.append(prefab.originals, 0)
    columns = prefab.columns = {name: np.concatenate([column, column[-1:]]) for name, column in prefab.columns.items()}
    transform[3] = 0, 0, 0, 1
    columns["names"][-1:], columns["local"][-1], columns["model_root"][-1] = as_names(["Armature"]), transform, False
