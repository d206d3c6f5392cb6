"""Godot's values as Python data, and their spelling in a file.

Each type compares equal to the plain str, tuple, list or dict that it extends, and remembers enough to be written back.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import field
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, Self

from ..dataclass import dataclass

MAX_DEPTH = 100


class StringName(str):
    """`&"text"`."""


class Constructed(tuple[Any, ...]):
    """The arguments of `Color(1, 0, 0, 1)`, `PackedStringArray("a")`, `NodePath("a/b")` and their like."""

    type_name: str

    @classmethod
    def of(cls, type_name: str, arguments: Iterable[object]) -> Self:
        value = cls(arguments)
        value.type_name = type_name
        return value

    def __repr__(self) -> str:
        return to_text(self)


class TypedArray(list[Any]):
    """`Array[int]([1, 2])`."""

    type_name: str


class TypedDictionary(dict[Any, Any]):
    """`Dictionary[String, int]({"a": 1})`."""

    type_name: str


class ParseError(ValueError):
    """A fault at `offset` in the text. Whoever knows the file's name turns it into a SettingsError."""

    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(problem)
        self.offset = offset


@dataclass(frozen=True, slots=True)
class InertObject:
    """`Object(ClassName, "property": value)`. It is only data: no class is looked up and nothing runs."""

    class_name: str
    properties: dict[str, Any]


@dataclass(frozen=True, slots=True)
class CompoundKey:
    """An array, dictionary or object used as a dictionary's key, which Python could not hash by itself."""

    value: object = field(compare=False)
    text: str


_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def quoted(text: str) -> str:
    text.encode()  # refuses a lone surrogate, which no UTF-8 file can hold
    return '"' + _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], f"\\u{ord(match[0]):04x}"), text) + '"'


def to_text(value: object, depth: int = 0) -> str:
    """Spell `value` as a settings file does. Raises ValueError if it has no spelling."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")

    def items(values: Iterable[object]) -> str:
        return ", ".join([to_text(item, depth + 1) for item in values])

    def pairs(mapping: Mapping[Any, Any]) -> str:
        return ", ".join([f"{to_text(key, depth + 1)}: {to_text(item, depth + 1)}" for key, item in mapping.items()])

    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case Integral():
            return str(int(value))
        case Real():
            return repr(float(value)).replace("-inf", "inf_neg")  # the spelling that older Godots read too
        case StringName():
            return "&" + quoted(value)
        case str():
            return quoted(value)
        case PathLike():
            return to_text(fspath(value), depth)
        case CompoundKey():
            return value.text
        case Constructed():
            return f"{value.type_name}({', '.join(map(to_text, value))})"
        case InertObject():
            return f"Object({value.class_name}, {pairs(value.properties)})"
        case TypedArray():
            return f"{value.type_name}([{items(value)}])"
        case TypedDictionary():
            return f"{value.type_name}({{{pairs(value)}}})"
        case Mapping():
            return f"{{{pairs(value)}}}"
        case tuple() if 2 <= len(value) <= 4 and all(type(item) in (int, float) for item in value):
            suffix = "i" if all(type(item) is int for item in value) else ""
            return f"Vector{len(value)}{suffix}({', '.join(map(to_text, value))})"
        case list() | tuple():
            return f"[{items(value)}]"
    for method in ("tolist", "to_list"):  # NumPy and PyGLM
        if convert := getattr(value, method, None):
            return to_text(convert(), depth)
    raise ValueError(f"a settings file cannot hold a {type(value).__name__}")
