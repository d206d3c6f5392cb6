"""Standing a model up in a world whose up is not +Y."""

from dataclasses import replace

import numpy as np

from ...core.up import Up, turn_between
from . import NONE, Model, Subscene
from .trs import decompose


def stood_up(model: Model, up: Up) -> Model:
    """The roots of a model that `is_upright` are turned. Any other keeps its coordinates."""
    if up == "y" or not model.is_upright:
        return model
    nodes, roots = replace(model.nodes, transforms=model.nodes.transforms.copy()), model.nodes.parents == NONE
    nodes.transforms[roots] = turn_between("y", up) @ nodes.transforms[roots]
    if nodes.trs is not None:
        nodes.trs = nodes.trs.copy()
        nodes.trs[roots] = decompose(nodes.transforms[roots])
    return replace(model, nodes=nodes)


def hang_upright(model: Model, up: Up) -> None:
    """The way back: hang a model whose up is `up` from new last nodes, which turn it to +Y."""
    nodes = model.nodes
    roots = np.flatnonzero(nodes.parents == NONE)
    if up == "y" or not len(roots):
        return
    # Roots share a parent if they are in the same subscenes.
    membership = np.array([np.ones(len(roots), np.bool_), *(np.isin(roots, each.roots) for each in model.subscenes)])
    groups, group_of = np.unique(membership, axis=1, return_inverse=True)
    added = len(nodes.names) + np.arange(groups.shape[1])
    turns, none = np.tile(turn_between(up, "y"), (len(added), 1, 1)), np.full(len(added), NONE)
    nodes.parents, nodes.meshes = np.append(nodes.parents, none), np.append(nodes.meshes, none)
    nodes.parents[roots] = added[group_of.ravel()]
    nodes.names += ["Upright"] * len(added)
    nodes.transforms = np.concatenate([nodes.transforms, turns])
    nodes.trs = None if nodes.trs is None else np.concatenate([nodes.trs, decompose(turns)])
    model.subscenes = [Subscene(each.name, added[has]) for each, has in zip(model.subscenes, groups[1:], strict=True)]
    model.is_upright = True
