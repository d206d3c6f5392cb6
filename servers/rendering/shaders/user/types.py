"""GLSL's types."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ...device.resources import TextureKind

Scalar = Literal["float", "int", "uint", "bool"]

_DTYPES = {"float": np.float32, "int": np.int32, "uint": np.uint32, "bool": np.bool_}
_PREFIXES: dict[Scalar, str] = {"float": "", "int": "i", "uint": "u", "bool": "b"}
# The scalar and the shape of each, as NumPy has it: a matrix has rows, then columns.
NUMERIC: dict[str, tuple[Scalar, tuple[int, ...]]] = {
    **{scalar: (scalar, ()) for scalar in _PREFIXES},
    **{f"{prefix}vec{n}": (scalar, (n,)) for scalar, prefix in _PREFIXES.items() for n in (2, 3, 4)},
    **{f"mat{n}": ("float", (n, n)) for n in (2, 3, 4)},
    **{f"mat{columns}x{rows}": ("float", (rows, columns)) for columns in (2, 3, 4) for rows in (2, 3, 4)},
}
SAMPLERS: dict[str, TextureKind] = {
    "sampler2D": "2d",
    "sampler2DArray": "array",
    "sampler3D": "3d",
    "samplerCube": "cube",
}


class Type(NamedTuple):
    name: str
    length: int = 0  # of an array
    members: tuple[tuple[str, "Type"], ...] = ()  # of a struct

    def __str__(self) -> str:
        return self.declare("")

    def declare(self, variable: str) -> str:
        return f"{self.name} {variable}".rstrip() + (f"[{self.length}]" if self.length else "")

    @property
    def scalar(self) -> Scalar:
        return NUMERIC[self.name][0]

    @property
    def dtype(self) -> type[np.generic]:
        return _DTYPES[self.scalar]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.length,) * bool(self.length) + NUMERIC[self.name][1]

    def leaves(self, path: str) -> Iterator[tuple[str, "Type"]]:
        """The parts of a variable that are numbers or one texture, named as OpenGL names them: `lights[2].color`."""
        if self.length and self.name not in NUMERIC:
            for index in range(self.length):
                yield from self._replace(length=0).leaves(f"{path}[{index}]")
        elif self.members:
            for name, member in self.members:
                yield from member.leaves(f"{path}.{name}")
        else:
            yield path, self

    def leaf_count(self) -> int:
        return max(self.length, 1) * (sum(member.leaf_count() for _, member in self.members) or 1)


def vector_type(scalar: Scalar, width: int) -> str:
    return scalar if width == 1 else f"{_PREFIXES[scalar]}vec{width}"
