"""Filling uniform blocks. The GLSL declares a block, and its std140 layout is worked out from that text."""

import math
import re
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import U8
from .source import read_source

_MEMBER = re.compile(r"(\w+)\s+(\w+)\s*(?:\[(\d+)\])?\s*;")
_SCALARS = {"f": np.float32, "v": np.float32, "m": np.float32, "i": np.int32, "u": np.uint32}  # by first letter


class _Member(NamedTuple):
    span: slice  # bytes
    scalar: type[np.generic]
    shape: tuple[int, ...]  # with its padding
    width: int  # of one vector or column
    is_matrix: bool
    is_array: bool


class UniformBlock:
    def __init__(self, members: str) -> None:
        """`members` is the text between the block's braces, with one name to a declaration."""
        self._members: dict[str, _Member] = {}
        end = 0
        for kind, name, length in _MEMBER.findall(re.sub(r"//.*", "", members)):
            width, is_matrix = int(kind[-1]) if kind[-1].isdigit() else 1, kind.startswith("mat")
            columns = ((int(length),) if length else ()) + (width,) * is_matrix
            shape = (*columns, 4) if columns else (width,)
            alignment = 16 if columns or width == 3 else 4 * width
            start = -(-end // alignment) * alignment
            end = start + 4 * math.prod(shape)
            self._members[name] = _Member(slice(start, end), _SCALARS[kind[0]], shape, width, is_matrix, bool(length))
        self.size = -(-end // 16) * 16

    @classmethod
    def declared_in(cls, file: str, name: str) -> Self:
        return cls(read_source(file).partition(f"UNIFORMS({name})")[2].partition("}")[0])

    def pack(self, **values: ArrayLike) -> U8:
        """The block's bytes. What is not given is zero, and an array may be given in part."""
        block = np.zeros(self.size, np.uint8)
        for name, value in values.items():
            span, scalar, shape, width, is_matrix, is_array = self._members[name]
            member = block[span].view(scalar).reshape(shape)[..., :width]
            if is_matrix:
                member = member.swapaxes(-1, -2)
            if is_array:
                value = np.reshape(value, (-1, *member.shape[1:]))
                member = member[: len(value)]
            member[...] = value
        return block
