"""What the editor needs of a scene, and a program does not."""

import numpy as np

from ..core.guard import guarded
from .model import NONE
from .nodes.node import Node
from .nodes.node_array import NodeArray
from .scene import Scene


@guarded
def bin_of(scene: Scene) -> Node:
    """What hangs from it is not listed, drawn or saved, but can be taken back."""
    sync = scene._sync.alive()
    if sync.nodes.bin == NONE:
        sync.nodes.bin = scene.add_node("Deleted")._row
        sync.nodes.touch(rows := np.array([sync.nodes.bin]))
        sync.switch(sync.nodes.active, rows, np.array(False))
    return Node(sync, sync.nodes.bin)


def skinned_nodes(scene: Scene) -> NodeArray:
    rows = scene._sync.alive().nodes.listed()
    return NodeArray(scene._sync, rows[scene._sync.nodes.skeleton[rows] != 0])
