"""The uniforms of both stages, as one block and some textures, and as the parameters that a material sets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .....core.arrays import Array
from ..uniforms import UniformBlock
from .declarations import Stage, Variable
from .names import UNIFORM, engine_matrix, field, one_word
from .types import SAMPLERS, Type

MAX_BLOCK_BYTES = 16384  # every device has this much


class Parameter(NamedTuple):
    type: Type
    default: Array | None  # None: a white texture, or a matrix that the engine fills
    texture: str = ""  # the name of its unit
    is_color: bool = False
    engine_factors: tuple[str, ...] = ()


class Uniforms:
    def __init__(self, stages: Sequence[Stage]) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.structs: dict[str, Type] = {}  # those in the block, each after those that it holds
        variables = _merge(stages)
        for variable in variables:
            self._gather_structs(variable.type, variable)
            self.parameters |= dict(self._parameters(variable))
        self._members = [(each.name.text, each.type) for each in variables if _has_numbers(each.type)]
        structs = {name: _plain_members(_numbers(kind)) for name, kind in self.structs.items()}
        self.block = UniformBlock(_plain_members(self._members), structs)
        if self.block.size > MAX_BLOCK_BYTES:
            raise max(variables, key=lambda each: each.type.leaf_count()).name.error(
                f"The uniforms take {self.block.size:,} bytes, and {MAX_BLOCK_BYTES:,} fit; each element of an array "
                "takes at least 16. Shorten this one, or put it in a texture."
            )

    def declarations(self) -> Iterator[str]:
        for name, kind in self.structs.items():
            if members := "".join(f"{self._declare(kind, field(name))}; " for name, kind in _numbers(kind)):
                yield f"struct {UNIFORM}{name} {{ {members}}};"
        if members := "".join(f"    {self._declare(kind, UNIFORM + name)};\n" for name, kind in self._members):
            yield f"UNIFORMS(Material) {{\n{members}}};"
        yield from (f"TEXTURE({each.type}, {each.texture});" for each in self.parameters.values() if each.texture)

    def _declare(self, kind: Type, name: str) -> str:
        return UNIFORM * bool(kind.members) + kind.declare(name)

    def _gather_structs(self, kind: Type, variable: Variable) -> None:
        for _, member in kind.members:
            self._gather_structs(member, variable)
        if kind.members and self.structs.setdefault(kind.name, kind._replace(length=0)).members != kind.members:
            raise variable.name.error(f"The stages declare {kind.name} differently. Make them equal, or rename one.")

    def _parameters(self, variable: Variable) -> Iterator[tuple[str, Parameter]]:
        for path, kind in variable.type.leaves(variable.name.text):
            name = path.removeprefix(f"{variable.name.text}.") if variable.block else path
            if kind.name in SAMPLERS:
                yield path, Parameter(kind, None, UNIFORM + one_word(path), variable.is_color)
            elif kind == Type("mat4") and variable.first_value is None and (factors := engine_matrix(name)):
                yield path, Parameter(kind, None, engine_factors=factors)
            else:
                value = np.zeros(kind.shape) if variable.first_value is None else variable.first_value
                yield path, Parameter(kind, value.astype(kind.dtype))


def _merge(stages: Sequence[Stage]) -> list[Variable]:
    merged: dict[str, Variable] = {}
    for variable in (variable for stage in stages for variable in stage.variables("uniform")):
        first = merged.setdefault(variable.name.text, variable)
        if first.type != variable.type:
            line = first.name.line
            raise variable.name.error(
                f"{first.name.text} is {variable.type} here, and another {first.type} at {line.file}:{line.number}. "
                "Make them equal, or rename one."
            )
        value = variable.first_value if first.first_value is None else first.first_value
        merged[first.name.text] = first._replace(first_value=value, is_color=first.is_color or variable.is_color)
    return list(merged.values())


def _has_numbers(kind: Type) -> bool:
    return bool(_numbers(kind)) if kind.members else kind.name not in SAMPLERS


def _numbers(struct: Type) -> list[tuple[str, Type]]:
    """Its members but for the textures, which no block can hold."""
    return [(name, kind) for name, kind in struct.members if _has_numbers(kind)]


def _plain_members(members: Sequence[tuple[str, Type]]) -> str:
    return "".join(f"{kind.declare(name)};" for name, kind in members)
