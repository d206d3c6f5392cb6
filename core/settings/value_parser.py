"""Reads one value in Godot's syntax. Every pattern is anchored and never backtracks far, so time is linear."""

import binascii
import math
import re
from collections.abc import Iterator
from typing import Any

from .values import (
    MAX_DEPTH,
    CompoundKey,
    Constructed,
    InertObject,
    ParseError,
    StringName,
    TypedArray,
    TypedDictionary,
    to_text,
)

_HEX_COLOR = r"#(?:[0-9a-fA-F]{8}|[0-9a-fA-F]{6})\b"
SCALAR = rf"(?:-?[0-9]++(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?|true|false|null|nil|inf_neg|-?inf|nan|{_HEX_COLOR})"

_SCALAR = re.compile(SCALAR + r"(?![\w.])")
_BLANK = re.compile(r"(?:[\s\x00-\x20]++|[;#][^\n]*+)*+")
_BLANK_BEFORE_VALUE = re.compile(rf"(?:[\s\x00-\x20]++|(?!{_HEX_COLOR})[;#][^\n]*+)*+")
STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{6}|.)", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*+")

_CONTROL_CHARACTERS = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r"}
_WORDS = {"true": True, "false": False, "null": None, "nil": None, "inf_neg": -math.inf}

_NUMBER_COUNTS = {
    name: count
    for count, names in {
        2: "Vector2 Vector2i",
        3: "Vector3 Vector3i",
        4: "Vector4 Vector4i Rect2 Rect2i Plane Quaternion Quat Color",
        6: "Transform2D Matrix32 AABB Rect3",
        9: "Basis Matrix3",
        12: "Transform3D Transform",
        16: "Projection",
    }.items()
    for name in names.split()
}
_NUMBERS_PER_ELEMENT = {
    f"{prefix}{element}Array": _NUMBER_COUNTS.get(element, 1)
    for prefix, elements in {
        "Packed": "Byte Int32 Int64 Float32 Float64 Vector2 Vector3 Vector4 Color",
        "Pool": "Byte Int Real Vector2 Vector3 Color",
    }.items()
    for element in elements.split()
}
_STRING_ARRAYS = {"PackedStringArray", "PoolStringArray"}
_REFERENCES = {"NodePath", "Resource", "ExtResource", "SubResource", "RID", "Callable", "Signal"}
CONSTRUCTORS = {*_NUMBER_COUNTS, *_NUMBERS_PER_ELEMENT, *_STRING_ARRAYS, *_REFERENCES, "Object", "Array", "Dictionary"}


class ValueParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.offset):
            self.offset = match.end()
        return match

    def peek(self, *, value: bool = False) -> str:
        """Pass white space and comments, and return the next character. Where a value is due, #rrggbb is a colour."""
        character = self.text[self.offset : self.offset + 1]
        if character <= " " or character in ";#" or character.isspace():
            self.take(_BLANK_BEFORE_VALUE if value else _BLANK)
            return self.text[self.offset : self.offset + 1]
        return character

    def expect(self, character: str) -> None:
        if self.peek() != character:
            raise self.expected(repr(character))
        self.offset += 1

    def expected(self, what: str) -> ParseError:
        found = self.text[self.offset : self.offset + 24].partition("\n")[0]
        return ParseError(self.offset, f"expected {what}, found {repr(found) if found else 'the end of the file'}")

    def value(self, depth: int = 0) -> Any:
        character = self.peek(value=True)
        if character == '"':
            return self.string()
        if scalar := self.take(_SCALAR):
            return _scalar(scalar)
        if character == "[":
            return self._array(depth)
        if character == "{":
            return self._dictionary(depth)
        if character in ("&", "@"):
            self.offset += 1
            return StringName(self.string())
        return self._constructor(depth)

    def string(self) -> str:
        if self.peek() != '"':
            raise self.expected("a string in double quotes")
        start = self.offset
        if not (match := self.take(STRING)):
            raise ParseError(start, 'this string has no closing "')
        if "\\" not in match[1]:
            return match[1]
        try:  # the trip through UTF-16 joins surrogate pairs, and refuses half of one
            return _ESCAPE.sub(_unescape, match[1]).encode("utf-16", "surrogatepass").decode("utf-16")
        except ValueError:
            raise ParseError(start, r"this string has an invalid \u or \U escape; write a backslash as \\") from None

    def _items(self, closing: str) -> Iterator[None]:
        """Stop at each item of a list with commas, for the caller to read it."""
        while self.peek(value=True) != closing:
            yield
            if (character := self.peek()) == ",":
                self.offset += 1
            elif character != closing:
                raise self.expected(f"',' or {closing!r}")
        self.offset += 1

    def _open(self, bracket: str, depth: int) -> None:
        self.expect(bracket)
        if depth >= MAX_DEPTH:
            raise ParseError(self.offset - 1, f"values are nested more than {MAX_DEPTH} levels deep; flatten them")

    def _array(self, depth: int) -> list[Any]:
        self._open("[", depth)
        return [self.value(depth + 1) for _ in self._items("]")]

    def _dictionary(self, depth: int) -> dict[Any, Any]:
        self._open("{", depth)
        pairs = {}
        for _ in self._items("}"):
            key = self.value(depth + 1)
            if isinstance(key, list | dict | InertObject):
                key = CompoundKey(key, to_text(key))
            self.expect(":")
            pairs[key] = self.value(depth + 1)
        return pairs

    def _name(self, what: str) -> str:
        self.peek()
        if not (name := self.take(_NAME)):
            raise self.expected(what)
        return name[0]

    def _constructor(self, depth: int) -> Any:
        start = self.offset
        name = self._name("a value")
        if name not in CONSTRUCTORS:
            raise ParseError(start, f"{name[:40]!r} is no known value or type; put text in double quotes")
        if name == "Object":
            return self._object(depth)
        if name in ("Array", "Dictionary"):
            return self._typed_container(name, depth)
        self.expect("(")
        if name in _STRING_ARRAYS:
            return Constructed.of(name, [self.string() for _ in self._items(")")])
        if name in _REFERENCES:
            arguments = [self.string() if self.peek() == '"' else self._number() for _ in self._items(")")]
            return Constructed.of(name, arguments)
        if name.endswith("ByteArray") and self.peek() == '"':
            return Constructed.of(name, self._base64())
        numbers = [self._number() for _ in self._items(")")]
        if name in _NUMBERS_PER_ELEMENT:
            del numbers[len(numbers) - len(numbers) % _NUMBERS_PER_ELEMENT[name] :]
        elif len(numbers) != _NUMBER_COUNTS[name]:
            raise ParseError(start, f"{name} takes {_NUMBER_COUNTS[name]} numbers, not {len(numbers)}")
        return Constructed.of(name, numbers)

    def _number(self) -> float:
        start = self.offset
        if (match := self.take(_SCALAR)) and type(number := _scalar(match)) in (int, float):
            return number
        self.offset = start
        raise self.expected("a number")

    def _base64(self) -> bytes:
        start = self.offset
        text = self.string()
        self.expect(")")
        try:
            return binascii.a2b_base64(text, strict_mode=True)
        except ValueError:
            raise ParseError(start, "this string is not base64") from None

    def _object(self, depth: int) -> InertObject:
        self._open("(", depth)
        result = InertObject(self._name("a class name"), {})
        self.expect(",")
        for _ in self._items(")"):
            name = self.string()
            self.expect(":")
            result.properties[name] = self.value(depth + 1)
        return result

    def _typed_container(self, name: str, depth: int) -> TypedArray | TypedDictionary:
        self.expect("[")
        types = [self._element_type() for _ in self._items("]")]
        self.expect("(")
        result = TypedArray(self._array(depth)) if name == "Array" else TypedDictionary(self._dictionary(depth))
        self.expect(")")
        result.type_name = f"{name}[{', '.join(types)}]"
        return result

    def _element_type(self) -> str:
        """A type's name, or the script that defines it: `Resource("res://item.gd")`."""
        start = self.offset
        name = self._name("a type")
        if name in _REFERENCES and self.peek() == "(":
            self.offset = start
            return to_text(self._constructor(0))
        return name


def _scalar(match: re.Match[str]) -> Any:
    word = match[0]
    if word in _WORDS:
        return _WORDS[word]
    if word[0] == "#":
        return Constructed.of("Color", [byte / 255 for byte in bytes.fromhex(word[1:].ljust(8, "f"))])
    if not word.lstrip("-").isdigit():
        return float(word)
    if len(word) > 20 or not -(2**63) <= (number := int(word)) < 2**64:
        raise ParseError(match.start(), "this whole number does not fit in 64 bits; put it in double quotes")
    return number


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[0] in "uU" else _CONTROL_CHARACTERS.get(code, code)
