"""Finding the see-through items that sorting cannot put in order, from their boxes alone.

Every test errs towards overlap. A wrong yes costs time, where a wrong no would cost the picture.
"""

import math
from functools import cached_property

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ....core.indexing import expand
from ..materials.traits import Needs
from .billboards import face_cameras, facing_axes
from .cameras import CameraArray
from .items import DrawItems

_MOST_PAIRS = 64  # for each item; past so many, testing them would cost more than peeling does
_SAMPLE = 2048  # pairs; if one of these is out of order, the others are not tested
_CELLS = 48  # along each side of a picture, for counting layers
_PLACED_BY_SHADER = Needs.NO_CULLING | Needs.BUILTIN_UNIFORMS


class Footprints:
    """Where some items lie in their views. Arrays have a row for each."""

    def __init__(self, items: DrawItems, found: Ints, views: Ints, cameras: CameraArray) -> None:
        self._items, self._found, self._views, self._cameras = items, found, views, cameras
        self._bins = items.bin.take(found)
        self.layers, self.needs = items.bins.layers.take(self._bins), items.bins.needs.take(self._bins)

    def out_of_order(self) -> slice | None:
        """Given them from back to front by their centres: a range outside which that order is right in every pixel."""
        commuting = self._items.bins.commuting.take(self._bins)
        if not len(commuting) or (commuting[0] and (commuting == commuting[0]).all()):
            return None
        if self._are_sprites():
            return None
        wrong = (self.layers > 1) & (commuting == 0)
        if len(wrong) > 1 and not (wrong[0] and wrong[-1]) and not self._depths_are_apart():
            pairs = self._pairs_at_like_depths()
            if pairs is None:
                return slice(0, len(wrong))
            earlier, later = pairs
            matters = (commuting[earlier] == 0) | (commuting[earlier] != commuting[later])
            matters &= (self._rects[earlier, 0] < self._rects[later, 1]).all(axis=1)
            matters &= (self._rects[later, 0] < self._rects[earlier, 1]).all(axis=1)
            earlier, later = earlier[matters], later[matters]
            some = slice(None, None, len(earlier) // _SAMPLE + 1)
            if len(earlier) < _SAMPLE or self._are_in_order(earlier[some], later[some]).all():
                doubtful = ~self._are_in_order(earlier, later)
                earlier, later = earlier[doubtful], later[doubtful]
            wrong[earlier] = wrong[later] = True
        places = np.flatnonzero(wrong)
        return slice(places.item(0), places.item(-1) + 1) if len(places) else None

    def depth_complexity(self, chosen: slice | Bools) -> int:
        """The most layers that some of them can have in one pixel."""
        layers, views = self.layers[chosen], self._views[chosen]
        if len(layers) < 2:
            return int(layers.sum())
        (left, top), (right, bottom) = self._cells(_CELLS)[chosen].transpose(1, 2, 0)
        steps = np.zeros((len(self._cameras), _CELLS + 1, _CELLS + 1), np.int64)
        for rows, columns, sign in (top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1):
            np.add.at(steps, (views, rows, columns), sign * layers)
        return int(steps.cumsum(axis=1).cumsum(axis=2).max())

    def rect(self, chosen: slice | Bools) -> F64:
        """The corners of a rectangle around some of them, as shares of a picture."""
        rects = self._rects[chosen]
        return np.array((rects[:, 0].min(axis=0), rects[:, 1].max(axis=0)))

    @cached_property
    def _transforms(self) -> F32:
        transforms, cameras = self._items.transform.take(self._found, axis=0), self._cameras
        views = self._views if len(cameras) > 1 else slice(1)
        axes = facing_axes(cameras, views, transforms[:, :3, 3] - cameras.positions[views])
        mirrored = self._items.mirrored.take(self._found)
        face_cameras(transforms, self.needs, mirrored, axes)
        return transforms

    @cached_property
    def _boxes(self) -> tuple[F64, F64, F64]:
        """Their centres about the camera, their half edges as columns, and how much float32 may have rounded those."""
        items, found = self._items, self._found
        centers = items.precise_centers(found) - self._cameras.positions[self._views]
        linear, halves = self._transforms[:, :3, :3], items.box[found, 1:]
        if (turning := self.needs & Needs.BILLBOARD != 0).any():  # as it is turned now, and not all that it may sweep
            own = items.bins.box.take(self._bins, axis=0) * turning[:, None, None]
            centers += np.einsum("nij,nj->ni", linear, own[:, 0])
            halves = np.where(turning[:, None, None], own[:, 1:], halves)
        edges = (linear * halves).astype(np.float64)
        return centers, edges, 1e-6 * (abs(centers).sum(axis=1) + abs(edges).sum(axis=(1, 2)))

    @cached_property
    def _in_view(self) -> tuple[F64, F64]:
        """The centres and half sizes of boxes along the camera's axes."""
        (centers, edges, _), axes = self._boxes, self._cameras.axes[self._views]
        return np.einsum("nij,nj->ni", axes, centers), abs(axes @ edges).sum(axis=2)

    @cached_property
    def _depths(self) -> tuple[F64, F64]:
        """The nearest and the furthest. Each gives way a little, so that items which only touch do not overlap."""
        (centers, halves), anywhere = self._in_view, self.needs & _PLACED_BY_SHADER == _PLACED_BY_SHADER
        reach = np.where(anywhere, np.inf, halves[:, 2] - self._boxes[2])
        return -centers[:, 2] - reach, -centers[:, 2] + reach

    @cached_property
    def _rects(self) -> F64:
        """(N, 2, 2) corners, as shares of the picture from its top left."""
        (centers, halves), cameras = self._in_view, self._cameras
        corners = np.stack((centers[:, :2] - halves[:, :2], centers[:, :2] + halves[:, :2]), axis=1)
        anywhere = self.needs & Needs.NO_CULLING != 0
        if cameras.perspective:
            near, far = -centers[:, 2] - halves[:, 2], -centers[:, 2] + halves[:, 2]
            anywhere |= near <= 0
            corners = np.concatenate([corners / np.maximum(depth, 1e-100)[:, None, None] for depth in (near, far)], 1)
        shares = (corners - cameras.windows[self._views, :1]) / (2 * cameras.halves[self._views, None]) + 0.5
        rects = np.stack((shares.min(axis=1), shares.max(axis=1)), axis=1)
        rects[anywhere | ~np.isfinite(rects).all(axis=(1, 2))] = (0, 0), (1, 1)
        return rects.clip(0, 1)

    def _cells(self, count: int) -> Ints:
        """Their rectangles in a grid: the first column and row, and those after the last."""
        return np.minimum((self._rects * count).astype(np.int64), count - 1) + np.array(((0,), (1,)))

    def _are_sprites(self) -> bool:
        """Flat billboards lie parallel to the picture, each at the depth of its centre. That spares finding boxes."""
        bins, bent = self._items.bins, Needs.UPRIGHT | Needs.DEFORMATIONS | _PLACED_BY_SHADER
        is_sprite = (bins.needs & (Needs.BILLBOARD | bent) == Needs.BILLBOARD) & ~bins.box[:, :, 2].any(axis=1)
        return bool(is_sprite.take(self._bins).all())

    def _depths_are_apart(self) -> bool:
        """As those of flat things that face the camera are."""
        near, far = self._depths
        return bool(((near[:-1] >= far[1:]) | (self._views[:-1] != self._views[1:])).all())

    def _pairs_at_like_depths(self) -> tuple[Ints, Ints] | None:
        """Of items in one cell of a grid over the picture, the earlier first. None if they are too many."""
        placed, count = np.flatnonzero(self.layers), math.isqrt(len(self.layers) // len(self._cameras)) + 1
        while True:
            cells = self._cells(count)[placed]
            widths, heights = (cells[:, 1] - cells[:, 0]).T
            if (widths * heights).sum() <= 8 * len(placed):
                break
            count //= 2
        owner, nth = expand(widths * heights)
        row, column = np.divmod(nth, widths[owner])
        item = placed[owner]
        cell = (self._views[item] * count + cells[owner, 0, 1] + row) * count + cells[owner, 0, 0] + column

        # One sweep along a line on which the cells follow each other, each with all the depths in order.
        ranks = np.empty(2 * len(self.layers), np.int64)
        ranks[np.concatenate(self._depths[::-1]).argsort(kind="stable")] = np.arange(len(ranks))
        ends, starts = cell * len(ranks) + ranks.reshape(2, -1)[:, item]
        order = starts.argsort()
        partners = np.maximum(starts[order].searchsorted(ends[order]) - np.arange(len(order)) - 1, 0)
        if partners.sum() > _MOST_PAIRS * len(placed) + _SAMPLE:
            return None
        first, nth = expand(partners)
        one, other = item[order[first]], item[order[first + nth + 1]]
        pairs = np.unique(np.minimum(one, other) * len(ranks) + np.maximum(one, other))
        return pairs // len(ranks), pairs % len(ranks)

    def _are_in_order(self, earlier: Ints, later: Ints) -> Bools:
        """Whether a face of either box parts the two, with the camera on the side of the later."""
        (centers, edges, slack), columns = self._boxes, self._transforms[:, :3, :3].swapaxes(1, 2)
        faces = np.cross(columns[:, (1, 2, 0)], columns[:, (2, 0, 1)]).astype(np.float64)
        lengths = np.sqrt(np.square(faces).sum(axis=2, keepdims=True))
        faces /= np.where(lengths > 0, lengths, np.nan)
        normals = np.concatenate((faces[earlier], faces[later]), axis=1)
        behind, before = ((normals @ centers[each, :, None])[..., 0] for each in (earlier, later))
        thickness, other = (abs(normals @ edges[each]).sum(axis=2) for each in (earlier, later))
        loose, ordered = (slack[earlier] + slack[later])[:, None], np.zeros(len(earlier), np.bool_)
        facing = (normals @ self._cameras.axes[self._views[earlier], 2, :, None])[..., 0]
        for sign in 1, -1:
            seen = sign * behind + thickness <= loose if self._cameras.perspective else sign * facing >= -1e-6
            ordered |= (seen & (sign * (before - behind) >= thickness + other - loose)).any(axis=1)
        return ordered & np.isfinite(self._depths[0][earlier] + self._depths[0][later])
