"""An OBJ file's statements, checked and sorted, with the state that each face was written in.

trimesh decodes the numbers and pairs positions with UVs and normals. Given a whole file, it would fan out concave
polygons, count negative indices from the file's end, and drop lines and smoothing groups. So it gets batches of
like faces, with plain indices.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ..polygons.smoothing import BY_ANGLE, FLAT
from ..polygons.text import NUMBER, REMEDY
from ..polygons.triangulation import MAX_CORNERS
from ..source import Source

_KINDS = ("v", "vt", "vn")  # in the order of a corner's indices
_NUMBERS = re.compile(rf"{NUMBER}(?: {NUMBER})*+")
_INDEX = "[1-9][0-9]{0,11}+"
_CORNERS = (_INDEX, f"{_INDEX}/{_INDEX}", f"{_INDEX}//{_INDEX}", f"{_INDEX}/{_INDEX}/{_INDEX}")
_PLAIN_FACE = re.compile("|".join(f"({corner}(?: {corner})*+)" for corner in _CORNERS))
_ANY_CORNER = re.compile(r"([-+]?[0-9]{1,12})(?:/([-+]?[0-9]{0,12})(?:/([-+]?[0-9]{0,12}))?)?")


class State(NamedTuple):
    object: str = ""
    material: str = ""
    smoothing: int = BY_ANGLE


class Layout(NamedTuple):
    corners: int  # 1 for points, 2 for lines
    has_uvs: bool
    has_normals: bool


@dataclass(slots=True)
class Batch:
    """Elements of one layout, as three parallel lists."""

    texts: list[str] = field(default_factory=list)
    states: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


class Statements:
    def __init__(self, source: Source, text: str) -> None:
        self.vertices: dict[str, list[str]] = {kind: [] for kind in _KINDS}
        self.has_colors = False
        self.batches: dict[Layout, Batch] = defaultdict(Batch)
        self.states: dict[State, int] = {State(): 0}
        self.libraries: dict[str, int] = {}  # with the line of each
        self._source, self._state, self._state_number = source, State(), 0
        self._groups: dict[tuple[str, str], int] = {}
        for line, statement in statements(text):
            try:
                self._take(line, statement)
            except ValueError as error:
                raise source.error(f"line {line}", f"{statement.strip()[:60]!r} {error}. {REMEDY}") from error

    def check_indices(self) -> None:
        """Raise for an index past the end. It is slow, so it is for when something is known to be wrong."""
        for batch in self.batches.values():
            for line, text in zip(batch.lines, batch.texts, strict=True):
                for corner in text.split():
                    for kind, index in zip(_KINDS, corner.split("/"), strict=False):
                        if index and int(index) > (count := len(self.vertices[kind])):
                            cause = f"it names {kind} number {index}, and the file has {count}"
                            raise self._source.error(f"line {line}", f"{cause}. {REMEDY}")

    def _take(self, line: int, statement: str) -> None:
        keyword, *words = statement.split()
        if "#" in statement and keyword in ("v", "vt", "vn", "f", "l", "p", "s"):  # names may contain it
            words = statement.partition("#")[0].split()[1:]
        match keyword:
            case "v":
                self._position(words)
            case "f" if len(words) >= 3:
                self._element(line, words)
            case "vt":
                self.vertices["vt"].append(_numbers([*words, "0"][:2], 2))
            case "vn":  # exporters write NaN, in many spellings, where a face has no area
                text = " ".join(words[:3])
                self.vertices["vn"].append(text if len(words) >= 3 and _NUMBERS.fullmatch(text) else "0 0 0")
            case "f":
                raise ValueError("has fewer than three corners")
            case "l":
                for ends in pairwise(words):
                    self._element(line, [end.partition("/")[0] for end in ends])
            case "p":
                for word in words:
                    self._element(line, [word])
            case "o":
                self._enter(self._state._replace(object=" ".join(words)))
            case "usemtl":
                self._enter(self._state._replace(material=" ".join(words)))
            case "s" if words and words[0] not in ("0", "off"):
                group = self._groups.setdefault((self._state.object, words[0]), len(self._groups) + 1)
                self._enter(self._state._replace(smoothing=group))
            case "s":
                self._enter(self._state._replace(smoothing=FLAT))
            case "mtllib" if words:
                self.libraries.setdefault(statement.split(maxsplit=1)[1].strip(), line)
            case "curv" | "surf":
                raise self._source.error(f"line {line}", "free-form geometry is not supported. Export it as polygons.")

    def _position(self, words: list[str]) -> None:
        count = 6 if len(words) >= 6 else 3  # a colour may follow, or a weight that only curves use
        self.vertices["v"].append(_numbers(words[:count], count))
        self.has_colors |= count == 6

    def _element(self, line: int, corners: list[str]) -> None:
        if len(corners) > MAX_CORNERS:
            raise ValueError(f"has more than {MAX_CORNERS:,} corners")
        text = " ".join(corners)
        plain = _PLAIN_FACE.fullmatch(text) or _PLAIN_FACE.fullmatch(text := self._made_plain(corners))
        if plain is None:
            raise ValueError("names a vertex that does not exist")
        batch = self.batches[Layout(len(corners), plain.lastindex in (2, 4), plain.lastindex in (3, 4))]
        batch.texts.append(text)
        batch.states.append(self._state_number)
        batch.lines.append(line)

    def _made_plain(self, corners: list[str]) -> str:
        """With indices counted from the start, and without the UVs or normals that only some corners have."""
        matches = [match for corner in corners if (match := _ANY_CORNER.fullmatch(corner))]
        if len(matches) < len(corners):
            raise ValueError("has a corner that is not like 7, 7/2, 7//3 or 7/2/3")
        columns = []
        for group, kind in enumerate(_KINDS, 1):
            indices = [int(match[group] or 0) for match in matches]
            end = len(self.vertices[kind]) + 1
            columns.append([str(i + end if i < 0 else i) for i in indices] if all(indices) else [""] * len(indices))
        return " ".join("/".join(corner).rstrip("/") for corner in zip(*columns, strict=True))

    def _enter(self, state: State) -> None:
        self._state, self._state_number = state, self.states.setdefault(state, len(self.states))


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement of an OBJ or MTL file, with its line number. A backslash at a line's end continues it."""
    held: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line.endswith("\\") and not line.lstrip().startswith("#"):
            held.append(line[:-1])
            continue
        if held:
            number, line, held = number - len(held), " ".join([*held, line]), []
        if line and not line.isspace():
            yield number, line


def _numbers(words: list[str], count: int) -> str:
    text = " ".join(words)
    if len(words) < count or not _NUMBERS.fullmatch(text):
        raise ValueError(f"does not hold {count} numbers, written like -1.5")
    return text
