"""Reads the sections and `key=value` entries of a settings file, and notes where in the text each one lies."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .declared import BY_KEY
from .features import split_tags
from .kinds import FilePath
from .value_parser import CONSTRUCTORS, SCALAR, STRING, ValueParser
from .values import ParseError

MAX_SECTION_LENGTH = 256  # each key repeats its section's name, so without a limit memory would grow quadratically

_SPACE = r"(?:[^\S\n]|[\x00-\x09\x0b-\x20])"
_SPACES = re.compile(_SPACE + "++")
_SECTION = re.compile(r"\[((?:\\\]|[^\]\n])*+)\]")
_KEY = re.compile(r'(?:[^=;"#\n]++|(?<!\s)#)++')
_EQUALS = re.compile(_SPACE + "*+=")
# A scalar is the whole value only if a line's end, a comment, a section or another entry follows: "3D Viewer" is text.
_WHOLE_SCALAR = re.compile(rf'{SCALAR}(?:{_SPACE}*+(?:[\n;#]|\Z)|\s++(?:[\w/.]++\s*+=|"[^"\n]*+"\s*+=|\[\w++\]))')
_CALL = re.compile(r"([A-Za-z_]\w*+)(\s*+)(\(|\[(?<=Array\[)|\[(?<=Dictionary\[))")
_BARE = re.compile(r"(?:[^;#\n]++|(?<!\s)#)++")
_SECTION_LINE = re.compile(rf"\[(?!{SCALAR}\])[\w/. -]++\]")
_TEXT_ESCAPE = re.compile(r"""\\(?:[\\"'?btnfr]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{6})""")
_PATH_ESCAPE = re.compile(r'\\(?:[\\"]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{6})')
_LIKE_A_PATH = re.compile(r"(?:res://|(?:[A-Za-z]:|\.\.?|~)\\).*|.*\.[A-Za-z]\w{0,7}")


class Section(NamedTuple):
    name: str
    end: int


class Entry(NamedTuple):
    key: str  # with its section
    value: Any
    start: int
    value_start: int
    end: int


def parse_file(text: str) -> Iterator[Section | Entry]:
    parser = ValueParser(text)
    prefix = ""
    while character := parser.peek():
        if character == "[":
            section = _section(parser)
            prefix = section.name and section.name + "/"
            yield section
        else:
            start = parser.offset
            key = _key(parser)
            value_start, value = _value(parser, prefix + key)
            yield Entry(prefix + key, value, start, value_start, parser.offset)


def _section(parser: ValueParser) -> Section:
    start = parser.offset
    if not (match := parser.take(_SECTION)):
        raise ParseError(start, "this section's name has no closing ]")
    if len(match[1]) > MAX_SECTION_LENGTH:
        raise ParseError(start, f"this section's name is longer than {MAX_SECTION_LENGTH} characters; shorten it")
    return Section(match[1].strip().replace("\\]", "]"), parser.offset)


def _key(parser: ValueParser) -> str:
    start = parser.offset
    key = ""
    if parser.peek() == '"':
        key = parser.string()
    elif match := parser.take(_KEY):
        key = _SPACES.sub("", match[0])
    if not key or not parser.take(_EQUALS):
        parser.offset = start
        raise parser.expected("key=value, [section] or a comment")
    return key


def _value(parser: ValueParser, key: str) -> tuple[int, Any]:
    """Read what follows "=". Anything that does not open as one of Godot's values is text, to the end of the line."""
    after_equals = parser.offset
    character = parser.peek(value=True)
    text, start = parser.text, parser.offset
    on_its_line = text.find("\n", after_equals, start) < 0
    if (string := STRING.match(text, start)) and _is_windows_path(string[1], key):
        parser.offset = string.end()
        return start, string[1]
    if _opens_a_value(text, start) and (on_its_line or not _SECTION_LINE.match(text, start)):
        return start, parser.value()
    if not character or not on_its_line:
        raise ParseError(after_equals, f'{key[:80]} has no value; write one, or "" for empty text')
    if character in "'\N{LEFT SINGLE QUOTATION MARK}\N{LEFT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}":
        raise ParseError(start, f'text goes in straight double quotes ("), not in {character}')
    if not (match := _BARE.match(text, start)):
        raise parser.expected("a value")
    bare = match[0].rstrip()
    parser.offset += len(bare)
    return start, bare


def _is_windows_path(written: str, key: str) -> bool:
    """Whether a string's backslashes part folders. Read as escapes, they would vanish or turn into tabs."""
    if "\\" not in written:
        return False
    setting = BY_KEY.get(split_tags(key)[0])
    if setting is not None and isinstance(setting.kind, FilePath):
        return "\\" in _PATH_ESCAPE.sub("", written)
    return "\\" in _TEXT_ESCAPE.sub("", written) and _LIKE_A_PATH.fullmatch(written) is not None


def _opens_a_value(text: str, start: int) -> bool:
    if text.startswith(('"', "[", "{", '&"', '@"'), start) or _WHOLE_SCALAR.match(text, start):
        return True
    # "Colour(1, 0, 0, 1)" is a mistake to report, whereas "Viewer (beta)" is text.
    call = _CALL.match(text, start)
    return call is not None and (call[1] in CONSTRUCTORS or not call[2])
