"""Accessors as arrays. Where the file's layout allows, they are views of its bytes."""

import numpy as np

from ....core.arrays import F32, Array, Ints
from .buffers import Buffers
from .entry import Entry

_SCALARS = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}.items()
}
_UNSIGNED = {code: scalar for code, scalar in _SCALARS.items() if scalar.kind == "u"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}  # nothing that we read is a smaller matrix


class Accessors:
    """Reads what the member `key` of a `user` refers to, as (count, width), where the width must be one of `widths`."""

    def __init__(self, root: Entry, buffers: Buffers) -> None:
        self.entries = root.children("accessors")
        self.buffers = buffers
        self.unpacked: dict[Entry, Array] = {}  # stored values that a decompressor has supplied
        self._floats: dict[Entry, tuple[F32, bool]] = {}

    def count(self, user: Entry, key: str) -> int:
        return user.one_of(key, self.entries).integer("count")

    def floats(self, user: Entry, key: str, *widths: int) -> F32:
        values, finite = self.floats_as_stored(user, key, *widths)
        if not finite:
            raise user.error(f"{key!r} refers to {user.one_of(key, self.entries).place}, which holds NaN or infinity")
        return values

    def floats_as_stored(self, user: Entry, key: str, *widths: int) -> tuple[F32, bool]:
        """With whether all are finite."""
        accessor = self._find(user, key, widths)
        if accessor not in self._floats:
            stored = self._stored(accessor)
            values = stored.astype(np.float32, copy=False)
            if stored.dtype.kind != "f" and accessor.flag("normalized"):
                values = np.maximum(values / np.iinfo(accessor.choice("componentType", _SCALARS).str).max, -1)
            self._floats[accessor] = values, bool(np.isfinite(values).all())
        return self._floats[accessor]

    def integers(self, user: Entry, key: str, width: int) -> Ints:
        accessor = self._find(user, key, (width,))
        scalar = accessor.choice("componentType", _UNSIGNED)
        return self._stored(accessor).astype(scalar, copy=False)

    def _find(self, user: Entry, key: str, widths: tuple[int, ...]) -> Entry:
        accessor = user.one_of(key, self.entries)
        if accessor.choice("type", _WIDTHS) not in widths:
            wanted = " or ".join(name for name, width in _WIDTHS.items() if width in widths)
            raise user.error(f"{key!r} must be {wanted}, but {accessor.place} is {accessor.text('type')}")
        return accessor

    def _stored(self, accessor: Entry) -> Array:
        shape = accessor.integer("count"), accessor.choice("type", _WIDTHS)
        scalar = accessor.choice("componentType", _SCALARS)
        values = self.unpacked.get(accessor)
        if values is None and "bufferView" in accessor:
            stride = accessor.one_of("bufferView", self.buffers.views).integer("byteStride", 0)
            values = self._view(accessor, shape, scalar, stride)
        accessor.reserve(4 * shape[0] * shape[1])
        if values is None:
            values = np.zeros(shape, scalar)
        return self._patched(values, accessor.child("sparse"), scalar) if "sparse" in accessor else values

    def _patched(self, base: Array, sparse: Entry, scalar: np.dtype) -> Array:
        count, indices = sparse.integer("count"), sparse.child("indices")
        rows = self._view(indices, (count, 1), indices.choice("componentType", _UNSIGNED))[:, 0].astype(np.intp)
        sparse.reserve(8 * count)
        if count and rows.max() >= len(base):
            raise indices.error(f"it names element {rows.max():,} of an accessor that has {len(base):,}")
        values = base.copy()
        values[rows] = self._view(sparse.child("values"), (count, base.shape[1]), scalar)
        return values

    def _view(self, user: Entry, shape: tuple[int, int], scalar: np.dtype, stride: int = 0) -> Array:
        data, offset = self.buffers.view(user), user.integer("byteOffset", 0)
        count, size = shape[0], shape[1] * scalar.itemsize
        if 0 < stride < size:
            raise user.error(f"its elements of {size} bytes do not fit their buffer view's stride of {stride}")
        if not count:
            return np.zeros(shape, scalar)
        end = offset + (count - 1) * (stride or size) + size
        if end > len(data):
            raise user.error(f"its {count:,} elements end at byte {end:,}, but its buffer view has {len(data):,}")
        return np.ndarray(shape, scalar, data, offset, (stride or size, scalar.itemsize))
