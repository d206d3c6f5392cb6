"""Instances: a base, placed in a scenario."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F32, F64, Floats, Ints
from ....core.rid import Kind, Table, as_rids
from .changes import Change, Changes, sorted_set
from .deformations import Deformations

ShadowCasting = Literal["off", "on", "shadows_only"]
SHADOW_CASTING: tuple[ShadowCasting, ...] = get_args(ShadowCasting)
ALL_LAYERS = (1 << 20) - 1  # as in Godot; and a float32 holds a mask exactly

FAR = 256.0  # metres from the origin, past which float32 rounds a position by more than 0.015 mm


class Found(NamedTuple):
    """The rows of some instances."""

    length: int
    span: Ints | slice  # in the order in which they were named
    distinct: Ints  # sorted


class Instances(Table):
    """Bases, each placed in a scenario. Whoever writes a column calls `note` with what kind of change that was."""

    def __init__(self, changes: Changes, deformations: Deformations) -> None:
        super().__init__(Kind.INSTANCE)
        self._deformations, self.note = deformations, changes.note_instances
        self.base = self.column("base", np.int64, 0)
        self.scenario = self.column("scenario", np.int64, 0)
        self.material = self.column("material", np.int64, 0)
        self.skeleton = self.column("skeleton", np.int64, 0)
        self.transform = self.column("transform", np.float32, np.eye(4))
        self.remainder = self.column("remainder", np.float32, np.zeros(3))  # what float32 lost of the translation
        self.visible = self.column("visible", np.bool_, True)
        self.layers = self.column("layers", np.int32, 1)
        self.id = self.column("id", np.int64, -1)  # for the id output; negative: its row plus `first_id`
        self.first_id = self.column("first_id", np.uint32, 1)  # its scenario's
        self.casting = self.column("casting", np.int8, SHADOW_CASTING.index("on"))
        self.weights_start = self.column("weights_start", np.int32, -1)  # in the table of deformations
        self.weights_count = self.column("weights_count", np.int64, 0)
        self.weights_sum = self.column("weights_sum", np.float32, 0)  # of their magnitudes
        self.user_start = self.column("user_start", np.int32, -1)  # its user matrix in that table, if it has one
        self.color = self.column("color", np.float32, np.ones(4))  # multiplies the base colour
        self.copy = self.column("copy", np.int32, 0)  # its `gl_InstanceID`, unless it is a multimesh's
        self.has_remainders = self.has_colors = False
        self._found: tuple[bytes, Found] | None = None

    def find(self, rids: ArrayLike) -> Found:
        """A program moves the same instances in frame after frame, so the last answer is kept."""
        key = (rids := as_rids(rids, "instance RID")).tobytes()
        if self._found is None or self._found[0] != key:
            rows = self.rows(rids)
            self._found = key, Found(len(rows), compact(rows), sorted_set(rows))
        return self._found[1]

    def free(self, rows: Ints) -> None:
        self._found = None
        self._deformations.give_back(self.weights_start[rows], self.weights_count[rows])
        self._deformations.give_back(starts := self.user_start[rows], 4 * (starts >= 0))
        self.release(rows)
        self.note(Change.REPLACED, rows)

    def set_weights(self, rows: Ints, weights: F32) -> None:
        """Each weight is a texel, beside the number of them."""
        deformations, count = self._deformations, weights.shape[1]
        resized = np.unique(rows[self.weights_count[rows] != count])
        start = deformations.take(count * len(resized))
        deformations.give_back(self.weights_start[resized], self.weights_count[resized])
        self.weights_start[resized] = start + count * np.arange(len(resized)) if count else -1
        self.weights_count[resized], self.weights_sum[rows] = count, abs(weights).sum(axis=1)
        texels = np.full((weights.size, 4), count, np.float32)
        texels[:, 0] = weights.ravel()
        deformations.write((self.weights_start[rows, None] + np.arange(count)).ravel(), texels)
        self.note(Change.MOVED, rows)

    def set_user_matrices(self, rows: Ints, matrices: F32) -> None:
        starts = self.user_start
        lacking = np.unique(rows[starts[rows] < 0])
        starts[lacking] = self._deformations.take(4 * len(lacking)) + 4 * np.arange(len(lacking))
        self._deformations.write((starts[rows, None] + np.arange(4)).ravel(), matrices.swapaxes(1, 2).reshape(-1, 4))
        self.note(Change.RESTYLED, rows)

    def place(self, rows: Ints | slice, transforms: Floats) -> None:
        self.transform[rows] = transforms
        precise = transforms.dtype == np.float64
        if precise and not self.has_remainders:
            self.has_remainders = bool(abs(transforms[:, :3, 3]).max(initial=0) > FAR)
        if self.has_remainders:
            self.remainder[rows] = transforms[:, :3, 3] - transforms[:, :3, 3].astype(np.float32) if precise else 0

    def ids(self, rows: Ints) -> Ints:
        chosen = self.id.take(rows)
        return np.where(chosen < 0, rows + self.first_id.take(rows), chosen)

    def precise_transforms(self, rows: Ints) -> F64:
        transforms = self.transform.take(rows, axis=0).astype(np.float64)
        if self.has_remainders:
            transforms[:, :3, 3] += self.remainder[rows]
        return transforms


def compact(rows: Ints) -> Ints | slice:
    """The rows as a slice, if they are consecutive: NumPy copies through one many times faster."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows
