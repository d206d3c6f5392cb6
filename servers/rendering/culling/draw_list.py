"""Scenarios as flat arrays, kept in step with the storage, and culled without Python per object."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ..storage.instances import SHADOW_CASTING, compact
from ..storage.storage import Storage
from .batches import Batch, expand, gather_items, starts_of
from .blocks import Blocks

# For each of SHADOW_CASTING: whether cameras see an instance, and whether it casts.
_SEEN = np.array([setting != "shadows_only" for setting in SHADOW_CASTING])
_CASTS = np.array([setting != "off" for setting in SHADOW_CASTING])
_IDENTITY = np.eye(4, dtype=np.float32)


class DrawList:
    """It is valid for one structure of the storage. Arrays have a row for each item (see `batches.py`)."""

    def __init__(
        self, storage: Storage, scenarios: tuple[int, ...], adapt: Callable[[Batch], Batch] | None = None
    ) -> None:
        """`adapt` changes how each batch is drawn. It must leave the blended ones last."""
        self.storage = storage
        instances = storage.instances
        members = np.flatnonzero(np.isin(instances.scenario, scenarios))
        self.lights = members[storage.lights.alive(instances.base[members])]  # rows of instances
        self.batches, self.batch, self.instance, self.material, self._copies, self._skeleton = gather_items(
            storage, members
        )
        self.batches = list(map(adapt, self.batches)) if adapt else self.batches
        self.ties_go_by_instance = False  # among blended items at one depth; otherwise by state

        count = len(self.batch)
        self.features = frozenset[str]().union(*{batch.shading.kind.features for batch in self.batches})
        self.first_blended = count - int(self.having("BLEND")[self.batch].sum())
        self.transmissive = self.having("TRANSMISSION")  # by batch, as are the next three
        self.own = self.having("OWN_SHADER")
        self.cut_out = self.having("MASK", "BLEND", "CULL_FRONT") | self.transmissive | self.own
        self.triangles = np.array(
            [b.surface.count // 3 * (b.surface.kind.topology == "triangles") for b in self.batches], np.int64
        )
        self._rest_boxes = _boxes(self.batches)
        self._dynamic = [index for index, batch in enumerate(self.batches) if batch.surface.copy is not None]
        self._unbounded = np.flatnonzero(self.having("UNBOUNDED")[self.batch])
        self._shadowless = self.having("OWN_PROJECTION", "BLEND_ADD", "BLEND_MULTIPLY")
        self._shape_reach = np.array([batch.surface.shape_reach for batch in self.batches], np.float32).reshape(-1, 3)
        self.deforms = self._skeleton is not None or any(batch.surface.shapes for batch in self.batches)

        self.world = np.empty((count, 4, 4), np.float32)
        self.mirrored = np.empty(count, np.bool_)
        self.tint: F32 | None = None  # if a multimesh has colours
        self.box = self._rest_boxes.take(self.batch, axis=0)  # centre and half size, in the item's own space
        self.seen_on = np.empty(count, np.int32)  # the layers on which cameras see it
        self.casts_on = np.empty(count, np.int32)
        self.stamp = np.zeros(count, np.int64)  # the time of its last change
        self._reach = _reach(self._rest_boxes).take(self.batch)
        self._origins = np.empty((3, count), np.float32)  # a loose sphere for each item, laid out for the first test
        self.radii = np.empty(count, np.float32)
        self._blocks = Blocks(self._origins, self.radii, self._unbounded)
        self._clock = -1
        self.version = 0  # the time of the last change to any item
        self._bounds: tuple[int, F64 | None] = (-1, None)

    def having(self, *features: str) -> Bools:
        """The batches with any of these."""
        if not (wanted := self.features.intersection(features)):
            return np.zeros(len(self.batches), np.bool_)
        return np.array([not wanted.isdisjoint(batch.shading.kind.features) for batch in self.batches], np.bool_)

    @cached_property
    def cut_out_materials(self) -> Ints:
        """Those whose edits can change an outline."""
        return np.unique(self.material[self.cut_out[self.batch]])

    @cached_property
    def numbers(self) -> Ints:
        """Each item's `gl_InstanceID`: which copy of its multimesh it is."""
        numbers = np.zeros(len(self.batch), np.int64)
        for items in self._copies.values():
            numbers[items] = np.arange(items.shape[1])
        return numbers

    def update(self) -> None:
        """Take over what has moved, bent, shown or hidden since the last call."""
        storage, instances, since = self.storage, self.storage.instances, self._clock
        if since == storage.clock:
            return
        changed = instances.stamp.take(self.instance) > since
        copies = [
            row
            for row, items in self._copies.items()
            if storage.multimeshes.stamp[row] > since or changed[items[:, 0]].any()
        ]
        for row in copies:
            changed[compact(self._copies[row].ravel())] = False
        self._place_singles(np.flatnonzero(changed))
        for row in copies:
            changed[self._place_copies(row)] = True
        if reshaped := [index for index in self._dynamic if self.batches[index].surface.stamp > since]:
            self._rest_boxes[reshaped] = _boxes([self.batches[index] for index in reshaped])
            changed |= (own := np.isin(self.batch, reshaped))
            self.box[own] = self._rest_boxes[self.batch[own]]
            self._reach[own] = _reach(self.box[own])
        if self._skeleton is not None:
            changed |= (self._skeleton >= 0) & (storage.skeletons.stamp.take(self._skeleton) > since)

        if changed.any():
            items = slice(None) if changed.all() else np.flatnonzero(changed)
            if instances.last_switch > since:
                self._take_switches(items)
            if self.deforms:
                self._bound_deformed(items)
            self._measure(items)
            self._blocks.note_moves(changed)
            self.stamp[items] = self.version = storage.clock
        self._clock = storage.clock

    def cull(self, planes: F32 | None, layers: Ints, mask: int) -> Ints:
        """The items on one of the masked layers whose boxes reach inside all planes, in order."""
        if planes is None:
            return np.flatnonzero(layers & mask)
        near, origins, radii, unbounded = self._blocks.candidates(planes), self._origins, self.radii, self._unbounded
        if near is not None:
            origins, radii, layers = origins.take(near, axis=1), radii.take(near), layers.take(near)
            unbounded = near.searchsorted(unbounded)
        # The loose spheres settle nearly every item. Only those that cross a plane have their boxes tested.
        # `@` would wake BLAS's threads, which then spin on the cores that a software driver draws with.
        inside = (np.einsum("pa,an->pn", planes[:, :3], origins) + planes[:, 3:]).min(axis=0)
        inside[unbounded] = np.inf
        kept = np.flatnonzero((inside >= -radii) & (layers & mask != 0))
        items, sure = kept if near is None else near.take(kept), inside.take(kept) >= radii.take(kept)
        if sure.all():
            return items
        unsure = items[~sure]
        local, box = planes @ self.world.take(unsure, axis=0), self.box.take(unsure, axis=0)
        furthest = local[..., :3] @ box[:, 0, :, None] + abs(local[..., :3]) @ box[:, 1, :, None]
        sure[~sure] = (furthest[..., 0] + local[..., 3]).min(axis=1) >= 0
        return items[sure]

    def cull_views(self, planes: F32 | None, scenarios: Ints, mask: int) -> tuple[Ints, Ints]:
        """Pairs of an item and a view that may see it, in order. Each view has its own planes and scenario."""
        own = self.storage.instances.scenario.take(self.instance)[:, None] == scenarios
        items, views = np.nonzero(own & (self.seen_on & mask != 0)[:, None])
        if planes is None:
            return items, views
        planes = planes.take(views, axis=0)
        inside = (np.einsum("npa,an->np", planes[..., :3], self._origins[:, items]) + planes[..., 3]).min(axis=1)
        seen = (inside >= -self.radii[items]) | np.isin(items, self._unbounded)
        return items[seen], views[seen]

    def world_boxes(self, items: Ints) -> tuple[F32, F32]:
        """The centres and half sizes of boxes along the world's axes."""
        world, box = self.world.take(items, axis=0), self.box.take(items, axis=0)
        centers = np.einsum("nij,nj->ni", world[:, :3, :3], box[:, 0]) + world[:, :3, 3]
        return centers, np.einsum("nij,nj->ni", abs(world[:, :3, :3]), box[:, 1])

    def bounds(self) -> F64 | None:
        """The lowest and highest corner of all that is seen or casts shadows."""
        if self._bounds[0] != self.version:
            centers, halves = self.world_boxes(np.flatnonzero(self.seen_on | self.casts_on))
            corners = [(centers - halves).min(axis=0), (centers + halves).max(axis=0)] if len(centers) else None
            self._bounds = self.version, np.array(corners, np.float64) if corners else None
        return self._bounds[1]

    def _take_switches(self, items: Ints | slice) -> None:
        instances = self.storage.instances
        rows = self.instance[items]
        layers, casting = (instances.layers.take(rows) * instances.visible.take(rows)), instances.casting.take(rows)
        self.seen_on[items], self.casts_on[items] = layers * _SEEN.take(casting), layers * _CASTS.take(casting)
        if self._shadowless.any():
            self.casts_on[self._shadowless[self.batch]] = 0

    def _place_singles(self, items: Ints) -> None:
        span, transforms = compact(items), self.storage.instances.transform
        if isinstance(span, slice):
            transforms.take(self.instance[span], axis=0, out=self.world[span], mode="clip")  # "raise" would buffer
        else:
            self.world[items] = transforms.take(self.instance[items], axis=0)

    def _place_copies(self, row: int) -> Ints | slice:
        multimesh, items = self.storage.multimeshes.by_row[row], self._copies[row]
        (parts, count), span = items.shape, compact(items.ravel())
        owners, local = self.storage.instances.transform[self.instance[items[:, 0]]], multimesh.transforms[:count]
        unmoved = parts == 1 and (owners == _IDENTITY).all()
        self.world[span] = local if unmoved else (owners[:, None] @ local).reshape(-1, 4, 4)
        if multimesh.colors is not None and self.tint is None:
            self.tint = np.ones((len(self.world), 4), np.float32)
        if self.tint is not None:
            self.tint[span] = 1 if multimesh.colors is None else np.tile(multimesh.colors[:count], (parts, 1))
        return span

    def _bound_deformed(self, items: Ints | slice) -> None:
        storage, batch = self.storage, self.batch[items]
        box = self._rest_boxes[batch]
        box[:, 1] += self._shape_reach[batch] * storage.instances.weights_sum[self.instance[items], None]
        if self._skeleton is not None and (skinned := self._skeleton[items] >= 0).any():
            box[skinned] = _under_bones(storage, box[skinned], self._skeleton[items][skinned])
        self.box[items], self._reach[items] = box, _reach(box)

    def _measure(self, items: Ints | slice) -> None:
        entries = np.ascontiguousarray(self.world[items, :3].transpose(1, 2, 0))  # each is then one run of memory
        linear, self._origins[:, items] = entries[:, :3], entries[:, 3]
        # No matrix stretches a vector by more than its Frobenius norm, shear included.
        self.radii[items] = np.sqrt(np.einsum("ijn,ijn->n", linear, linear)) * self._reach[items]
        (a, b, c), (d, e, f), (g, h, i) = linear
        self.mirrored[items] = a * (e * i - f * h) + c * (d * h - e * g) < b * (d * i - f * g)


def _boxes(batches: list[Batch]) -> F32:
    corners = np.array([batch.surface.bounds for batch in batches], np.float32).reshape(-1, 2, 3) / 2
    margins = np.array([batch.shading.kind.margin for batch in batches], np.float32)[:, None]
    return np.stack((corners[:, 1] + corners[:, 0], corners[:, 1] - corners[:, 0] + margins), axis=1, dtype=np.float32)


def _under_bones(storage: Storage, boxes: F32, skeletons: Ints) -> F32:
    """A skinned vertex is a mean of its places under single bones, so it stays within the box around those."""
    counts = storage.skeletons.bones.take(skeletons)
    owner, bone = expand(counts)
    first_texel = storage.skeletons.start.take(skeletons).take(owner) + 3 * bone
    bones, boxes = storage.deformations.texels.take(first_texel[:, None] + np.arange(3), axis=0), boxes[owner]
    centers = np.einsum("nij,nj->ni", bones[..., :3], boxes[:, 0]) + bones[..., 3]
    halves = np.einsum("nij,nj->ni", abs(bones[..., :3]), boxes[:, 1])
    starts = starts_of(counts)
    low, high = np.minimum.reduceat(centers - halves, starts), np.maximum.reduceat(centers + halves, starts)
    return np.stack(((high + low) / 2, (high - low) / 2), axis=1, dtype=np.float32)


def _reach(boxes: F32) -> F32:
    """How far boxes extend from their own origin."""
    return np.linalg.norm(abs(boxes).sum(axis=1), axis=1)
