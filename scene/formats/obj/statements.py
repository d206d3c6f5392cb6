"""The statements of an OBJ file as arrays.

An odd line is mended or skipped if the rest of the file means the same whatever is made of it. An unreadable vertex or
a wrong index is refused, since it may stand for vertices that were lost, and then later faces join the wrong corners.
"""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F64, Array, Bools, Ints
from ....core.dataclass import dataclass
from ..polygons.ragged import Ragged
from ..polygons.smoothing import BY_ANGLE, FLAT
from ..polygons.text import NOT_FINITE, NUMBER, Line, Lines, parse_integers, text_blocks, word_bounds
from ..source import Source

_KINDS: tuple[str, ...] = ("v", "vt", "vn")  # in the order of a corner's indices
_NAMES = {"o": "object", "g": "group", "usemtl": "material"}
_INDEX = "[-+]?[0-9]{1,18}+"
_ELEMENT = re.compile(rf"[flp](?: {_INDEX}(?:/(?:{_INDEX})?){{0,2}})++")
_WHOLE = re.compile(
    "|".join(
        [
            f"vn?(?: {NUMBER}){{3,}}+|vt(?: {NUMBER}){{2,}}+",
            *(f"f(?: {corner}){{3,}}+".replace("#", _INDEX) for corner in ("#/#/#", "#//#", "#/#/?", "#/?/?")),
            r"(?!(?:v[tn]?|f)(?: |$)).*",
        ]
    )
)
_VALUE = re.compile(f"({NUMBER})|{NOT_FINITE}|(?!v[tn]?$|f$)[^0-9]+")  # a keyword means that two lines were joined
_CONTINUED = re.compile(r"^(?=[ \t]*+(?:v[tn]?|[flp])[ \t])(?:.*\\[ \t]*+\n)++.*", re.MULTILINE)
_UNEXPECTED = "is not a vertex like 'v 0.5 0 -1', or a polygon of existing ones like 'f 1 2 3'"
_SLASH = ord("/")
_CURVE = "is a curve or a free-form surface, which Vitrail does not draw"
_SHORT = "has fewer than three corners"


class Run(NamedTuple):
    """What the faces between two `o`, `g`, `usemtl` or `s` statements have in common."""

    object: str = ""
    group: str = ""
    material: str = ""
    smoothing: int = BY_ANGLE


class Elements(NamedTuple):
    """Faces, polylines or sets of points. Indices count from 1, so that 0 is no UV or no normal."""

    vertices: Ragged
    uvs: Ints | None  # of each corner
    normals: Ints | None
    runs: Ints  # of each element


@dataclass(frozen=True, slots=True)
class Contents:
    """All that an OBJ file states, before it is split into meshes."""

    positions: F64
    colors: Array | None  # sRGB; NaN where a vertex has none
    uvs: Array
    normals: Array
    elements: dict[str, Elements]  # by keyword
    runs: list[Run]
    libraries: list[str]


def read_statements(source: Source) -> Contents:
    parser = _Parser(source)
    for text, first in text_blocks(source, source.read(growth=4)):
        if "\\" in text:  # a name may end in one too, as many do in Shift JIS
            text = _CONTINUED.sub(lambda lines: re.sub(r"\\\s*", " ", lines[0]) + "\n" * lines[0].count("\n"), text)
        parser.add(Lines(text, first))
    return parser.finish()


class _Parser:
    """Gathers `Contents` a block of lines at a time."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._vertices: dict[str, list[NDArray]] = {
            kind: [np.empty((0, width), np.float32)] for kind, width in zip(_KINDS, (3, 2, 3), strict=True)
        }
        self._counts = dict.fromkeys(_KINDS, 0)
        self._colors: list[tuple[int, Array]] = []  # from which vertex on
        self._polypaint = bytearray()
        self._elements: dict[str, list[Elements]] = defaultdict(list)
        self._highest: list[tuple[str, int, Line]] = []  # indices past the vertices that had been read so far
        self._runs, self._libraries = [Run()], list[str]()
        self._groups: dict[tuple[str, str], int] = {}
        self._skipped: Counter[str] = Counter()
        self._first_skipped: dict[str, Line] = {}

    def add(self, lines: Lines) -> None:
        last = lines.line(len(lines.counts) - 1) if not lines.text.endswith("\n") else None
        if last and "," not in last.text and not _WHOLE.fullmatch(last.text):
            self._source.suspect_cut(last.place, "the file stops in the middle of this line")

        totals = {}  # of each kind of vertex, up to each line
        for kind in _KINDS:
            chosen = lines.starting_with(kind)
            totals[kind] = self._counts[kind] + chosen.cumsum()
            if chosen.any():
                self._add_vertices(kind, lines, chosen)
        runs = self._add_runs(lines)
        self._skip(lines, lines.starting_with("curv") | lines.starting_with("surf"), _CURVE)
        self._skip(lines, lines.starting_with("f") & (lines.counts > 1) & (lines.counts < 4), _SHORT)
        for keyword, fewest in (("f", 3), ("l", 2), ("p", 1)):
            if (chosen := lines.starting_with(keyword) & (lines.counts > fewest)).any():
                self._elements[keyword].append(self._read_elements(lines, chosen, totals, runs))
        if "#MRGB" in lines.text:  # ZBrush's: a mask and a colour for each vertex
            self._polypaint += bytes.fromhex("".join(re.findall(r"#MRGB ((?:[0-9a-fA-F]{8})++)", lines.text)))
        if "mtllib" in lines.text:  # a file's name may have any spaces
            self._libraries += re.findall(r"^[ \t]*+mtllib[ \t]++(.*\S)", lines.text, re.MULTILINE)

    def finish(self) -> Contents:
        for kind, index, line in self._highest:  # many files name UVs or normals and have none at all
            if index > (count := self._counts[kind]) and (count or kind == "v"):
                raise line.error(self._source, f"names '{kind}' number {index}, and the file has {count}")
        for cause, line in self._first_skipped.items():
            said = f"{line.text[:60]!r} {cause}"
            if not self._elements:  # its vertices would pass for a point cloud
                remedy = "Export it as a polygon mesh."
                raise self._source.error(line.place, f"{said}, and there is no other face. {remedy}")
            more = f", with {self._skipped[cause] - 1:,} more like it" if self._skipped[cause] > 1 else ""
            self._source.warn(line.place, f"{said}. It is skipped{more}.")

        positions, uvs, normals = (np.concatenate(self._vertices.pop(kind)) for kind in _KINDS)
        colors = None
        if self._colors:
            colors = np.full(positions.shape, np.nan, np.float32)
            for start, some in self._colors:
                colors[start : start + len(some)] = some
        elif len(self._polypaint) == 4 * len(positions) > 0:
            colors = np.frombuffer(self._polypaint, np.uint8).reshape(-1, 4)[:, 1:] / np.float32(255)
        elif self._polypaint:
            self._source.warn("#MRGB", "these are not one colour for each vertex. They are skipped.")
        elements = {keyword: self._joined(self._elements.pop(keyword)) for keyword in [*self._elements]}
        return Contents(positions, colors, uvs, normals, elements, self._runs, self._libraries)

    def _add_vertices(self, kind: str, lines: Lines, chosen: Bools) -> None:
        try:
            rows = lines.numbers(chosen, after_keyword=True)
        except ValueError:
            mended = [self._leading_numbers(line) for line in lines.each(chosen)]
            rows = Ragged(np.array([*map(len, mended)]), np.array([value for row in mended for value in row], float))
        if kind == "v" and rows.counts.max() >= 6 and np.isfinite(colors := rows.columns(6, np.nan)[:, 3:]).any():
            colors = np.where(np.isfinite(colors).all(axis=1, keepdims=True), colors, np.nan)
            self._colors.append((self._counts[kind], colors.astype(np.float32)))
        values = np.nan_to_num(rows.columns(2, 0), posinf=0, neginf=0) if kind == "vt" else rows.columns(3, np.nan)
        self._vertices[kind].append(values.astype(np.float64 if kind == "v" else np.float32))
        self._counts[kind] += len(values)

    def _leading_numbers(self, line: Line) -> list[float]:
        values = [_VALUE.fullmatch(word) for word in line.text.split()[1:]]
        if not all(values):
            raise line.error(self._source, _UNEXPECTED)
        numbers = [value[1] for value in values if value]
        return [float(number) for number in numbers[: numbers.index(None) if None in numbers else None]]

    def _add_runs(self, lines: Lines) -> Ints:
        """Returns the run that each line is in."""
        chosen = np.logical_or.reduce([lines.starting_with(keyword) for keyword in (*_NAMES, "s")])
        runs = len(self._runs) - 1 + chosen.cumsum(dtype=np.int32)
        for line in lines.each(chosen, with_comments=True):  # a name may have a #
            (keyword, _, name), run = line.text.partition(" "), self._runs[-1]
            if keyword in _NAMES:
                self._runs.append(run._replace(**{_NAMES[keyword]: name}))
            else:
                name = name.partition("#")[0].strip()
                group = self._groups.setdefault((run.object, name), len(self._groups) + 1)
                self._runs.append(run._replace(smoothing=FLAT if name in ("", "0", "off") else group))
        return runs

    def _skip(self, lines: Lines, chosen: Bools, cause: str) -> None:
        if chosen.any():
            self._first_skipped.setdefault(cause, next(lines.each(chosen)))
            self._skipped[cause] += int(chosen.sum())

    def _read_elements(self, lines: Lines, chosen: Bools, totals: dict[str, Ints], runs: Ints) -> Elements:
        counts, corners = lines.counts[chosen] - 1, self._corners(lines, chosen)
        owners, starts = np.flatnonzero(chosen).repeat(counts), counts.cumsum() - counts
        columns: list[Ints | None] = [None] * 3
        for column, (kind, indices) in enumerate(zip(_KINDS, corners.T, strict=False)):
            if (wrong := indices < 0).any():  # these count back from the latest vertex
                indices = np.where(wrong, indices + 1 + totals[kind][owners], indices)
            if (wrong := (wrong | (kind == "v")) & (indices < 1)).any():
                raise lines.line(int(owners[wrong.argmax()])).error(self._source, _UNEXPECTED)
            if indices[highest := indices.argmax()] > self._counts[kind]:
                self._highest.append((kind, int(indices[highest]), lines.line(int(owners[highest]))))
            if not indices.all():  # a face has UVs, or normals, only if all its corners have them
                indices = indices * (np.minimum.reduceat(indices, starts) > 0).repeat(counts)
            columns[column] = indices.astype(np.int32) if indices.any() else None
        vertices, uvs, normals = columns
        assert vertices is not None
        return Elements(Ragged(counts.astype(np.int32), vertices), uvs, normals, runs[chosen].astype(np.int32))

    def _corners(self, lines: Lines, chosen: Bools) -> Ints:
        """(N, 1 to 3) indices as written, and 0 for one that is left out."""
        words, count = lines.words(chosen, after_keyword=True), (lines.counts[chosen] - 1).sum()
        with suppress(ValueError):
            if b"/" not in words:
                return parse_integers(words)[:, None]
            # Each index follows a space, where it starts a corner, or else one slash or two.
            numbers, characters = words.replace(b"/", b" "), np.frombuffer(words, np.uint8)
            indices, starts = parse_integers(numbers), word_bounds(np.frombuffer(numbers, np.uint8))[0]
            is_first = characters[starts - 1] != _SLASH
            firsts, second_last = np.flatnonzero(is_first), characters[starts - 2]
            columns = np.where(is_first, 0, np.where((second_last == _SLASH) | ~np.roll(is_first, 1), 2, 1))
            widths = np.diff(firsts, append=len(indices))
            is_sound = len(firsts) == count and (is_first | (second_last != ord(" "))).all() and is_first[0]
            if is_sound and (is_first[1:] | (columns[1:] > columns[:-1])).all():
                corners = np.zeros((count, 3), np.int64)
                corners.ravel()[np.arange(0, 3 * count, 3).repeat(widths) + columns] = indices
                return corners
        faulty = (line for line in lines.each(chosen) if not _ELEMENT.fullmatch(line.text))
        raise next(faulty, next(lines.each(chosen))).error(self._source, _UNEXPECTED)

    def _joined(self, blocks: list[Elements]) -> Elements:
        def indices(kind: str, arrays: list[Ints | None]) -> Ints | None:
            if not self._counts[kind] or all(array is None for array in arrays):
                return None
            zeros = (np.zeros_like(block.vertices.values) for block in blocks)
            return np.concatenate([z if array is None else array for array, z in zip(arrays, zeros, strict=True)])

        return Elements(
            Ragged.join([block.vertices for block in blocks]),
            indices("vt", [block.uvs for block in blocks]),
            indices("vn", [block.normals for block in blocks]),
            np.concatenate([block.runs for block in blocks]),
        )
