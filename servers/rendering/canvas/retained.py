"""From a canvas's tree of items to a display list. Python's work grows with the tree's depth and the redrawn items."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import F64, Ints
from ....core.errors import UsageError
from ....core.indexing import ranges
from ....core.rid import RID
from .atlas import Atlas
from .drawing import DisplayList, is_anchored, join
from .tables import CanvasItems
from .transforms import IDENTITY, MOST_COMPOSED, Camera2D, as_affine, compose, scales_of, stepped
from .values import Numbers


class Tree(NamedTuple):
    """The visible items of a canvas, generation by generation."""

    rows: Ints
    parents: Ints  # places in `rows`; -1 is the canvas
    generations: list[slice]
    order: Ints  # places in `rows`: by z-index, and then each item before its children

    @staticmethod
    def of(items: CanvasItems, canvas: int) -> "Tree":
        shown = np.flatnonzero(items.visible & (items.parent != 0))
        shown = shown[np.lexsort((items.adopted[shown], items.parent[shown]))]
        their_parents = items.parent[shown]
        rows, parents, generations, end = [np.empty(0, int)], [np.empty(0, int)], [], 0
        elders, places = np.array([canvas]), np.array([-1])
        while True:
            first = their_parents.searchsorted(elders)
            counts = their_parents.searchsorted(elders, "right") - first
            if not (count := int(counts.sum())):
                break
            rows.append(shown[ranges(first, counts)])
            parents.append(places.repeat(counts))
            generations.append(slice(end, end := end + count))
            elders, places = items.rids[rows[-1]], np.arange(end - count, end)
        rows, parents = np.concatenate(rows), np.concatenate(parents)

        # The canvas has the last place in each of these, where -1 finds it.
        sizes, ranks, z = np.ones(end + 1, int), np.zeros(end + 1, int), np.append(items.z_index[rows], 0)
        for generation in reversed(generations):
            np.add.at(sizes, parents[generation], sizes[generation])
        for generation in generations:
            above, before = parents[generation], sizes[generation].cumsum() - sizes[generation]
            ranks[generation] = ranks[above] + 1 + before - before[above.searchsorted(above)]
            z[generation] += z[above]
        return Tree(rows, parents, generations, np.lexsort((ranks[:-1], z[:-1])))

    def inherit(self, items: CanvasItems, root: Numbers) -> tuple[F64, F64, F64]:
        """Each item's transform, anchor and tint, with those of its ancestors."""
        transforms = np.concatenate((items.transform[self.rows], [root]))
        anchors = np.concatenate((items.anchor[self.rows], np.full((1, 3), np.nan)))
        tints = np.concatenate((items.modulate[self.rows], np.ones((1, 4))), dtype=np.float64)
        for generation in self.generations:
            above = self.parents[generation]
            _attach(transforms[generation], anchors[generation], transforms[above], anchors[above])
            tints[generation] *= tints[above]
            if abs(transforms[generation]).max() > MOST_COMPOSED:
                item = RID(items.rids[self.rows[generation][abs(transforms[generation]).max(axis=1).argmax()]])
                raise UsageError(
                    f"With the transforms above it, {item!r} scales or moves by more than the limit of "
                    f"{MOST_COMPOSED:g}. Give it or its ancestors smaller ones."
                )
        return transforms, anchors, tints


class CanvasView:
    """A canvas as one viewport shows it, which is at a scale of its own."""

    def __init__(self, canvas: int) -> None:
        self.canvas = canvas
        self.layer = 0
        self.camera: Camera2D | None = None
        self._tree: tuple[int, Tree] | None = None
        self._display_list: tuple[object, DisplayList] | None = None
        self._joined: tuple[Ints, DisplayList, Ints, Ints] | None = None  # rows, and what `join` made of them
        self._baked = np.empty(0, object)  # by row
        self._baked_for = np.empty((0, 6))  # the drawing's time; the atlas's epoch, and the view's and its own scale

    def tree(self, items: CanvasItems) -> Tree:
        if self._tree is None or self._tree[0] != items.structure:
            self._tree = items.structure, Tree.of(items, self.canvas)
        return self._tree[1]

    def viewports_shown(self, items: CanvasItems) -> set[int]:
        rows = self.tree(items).rows
        return {rid for drawing in items.drawing[rows[items.shows_viewport[rows]]] for rid in drawing.viewports}

    def display_list(self, items: CanvasItems, size: Numbers, scale: Numbers, atlas: Atlas) -> DisplayList:
        """The same object while nothing changes, and one with the same primitives while items only move."""
        key = items.clock, self.camera, size, scale, atlas.epoch
        if self._display_list is not None and self._display_list[0] == key:
            return self._display_list[1]
        tree = self.tree(items)
        places = tree.order[items.drawn[tree.rows[tree.order]] != 0]
        rows = tree.rows[places]
        root = IDENTITY if self.camera is None else as_affine(self.camera.transform(size))
        transforms, anchors, tints = (values[places] for values in tree.inherit(items, root))
        self._bake(items, rows, scale, stepped(scales_of(transforms)), atlas)
        if self._joined is None or not np.array_equal(self._joined[0], rows):
            self._joined = rows, *join(self._baked[rows].tolist())

        _, (primitives, spans, clips), span_owners, clip_owners = self._joined
        spans, clips = spans.copy(), clips.copy()
        for records, owners in ((spans, span_owners), (clips, clip_owners)):
            _attach(records["transform"], records["anchor"], transforms[owners], anchors[owners])
        spans["tint"] *= tints[span_owners]
        self._display_list = key, DisplayList(primitives, spans, clips)
        return self._display_list[1]

    def _bake(self, items: CanvasItems, rows: Ints, view_scale: Numbers, scales: F64, atlas: Atlas) -> None:
        if missing := len(items.rids) - len(self._baked):
            self._baked = np.append(self._baked, np.empty(missing, object))
            self._baked_for = np.pad(self._baked_for, ((0, missing), (0, 0)))
        wanted = np.empty((len(rows), 6))
        wanted[:, 0], wanted[:, 1:4], wanted[:, 4:] = items.drawn[rows], (atlas.epoch, *view_scale), scales
        wanted[~items.has_recipes[rows], 1:] = 0
        for place in np.flatnonzero((self._baked_for[rows] != wanted).any(axis=1)).tolist():
            row, self._joined = rows[place], None
            self._baked[row] = items.drawing.item(row).bake(view_scale, tuple(scales[place].tolist()), atlas)
            self._baked_for[row] = wanted[place]


def _attach(transforms: F64, anchors: F64, outer_transforms: F64, outer_anchors: F64) -> None:
    """Place things within others, unless they have an anchor of their own."""
    free = ~is_anchored(anchors)[:, None]
    np.copyto(transforms, compose(outer_transforms, transforms), where=free)
    np.copyto(anchors, outer_anchors, where=free)
