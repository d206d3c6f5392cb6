"""From nodes with their subtrees to the groups of instances that the server makes masks of."""

import numpy as np

from ..core.arrays import Ints
from ..core.errors import UsageError
from ..core.indexing import expand, ranges
from ..core.rid import RIDArray
from .model import NONE
from .nodes.node import Node, row_of
from .nodes.node_array import NodeArray
from .nodes.sync import NodeSync


def groups_of(sync: NodeSync, given: object) -> tuple[RIDArray, Ints, int]:
    """Pairs of an instance and the place of a given node that it is, or is below; and the number of those nodes."""
    nodes, rows = sync.alive().nodes, _rows(sync, given)
    order, above = rows.argsort(), nodes.below(rows)
    above = above[sync.server.rids_are_alive(nodes.instance[above])]
    rising, drawn, instances, groups = rows[order], nodes.instance[above], [above[:0]], [above[:0]]
    while len(above):  # a step towards the roots
        first, end = rising.searchsorted((above, above + 1))
        instances.append(drawn[expand(end - first)[0]])
        groups.append(order[ranges(first, end - first)])
        above = nodes.parents[above]
        drawn, above = drawn[above != NONE], above[above != NONE]
    return np.concatenate(instances, dtype=np.int64), np.concatenate(groups), len(rows)


def _rows(sync: NodeSync, given: object) -> Ints:
    if isinstance(given, NodeArray):
        if given._sync is not sync:
            raise UsageError("The nodes to annotate belong to another scene. Pass nodes of this one.")
        return given._rows
    listed = [given] if isinstance(given, Node | str) else given
    if not isinstance(listed, list | tuple):
        raise UsageError(f"nodes is of type {type(given).__name__}. Pass a NodeArray, or a list of nodes or names.")
    return np.array([row_of(each, sync, "A node to annotate") for each in listed], np.intp)
