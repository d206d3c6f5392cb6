"""Rewriting an OBJ file into the form that trimesh reads rightly.

Left alone, it skips indented lines, counts negative indices from the file's end, fans out concave polygons where
their sizes are mixed, and drops lines and smoothing groups.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ....core.arrays import Ints
from ..polygons.blocks import blocks_of_lines
from ..polygons.smoothing import BY_ANGLE, FLAT
from ..polygons.text import NOT_FINITE, NUMBER, REMEDY, as_text, check_lines, line_error, tidy
from ..source import Source

_KINDS = ("v", "vt", "vn")  # in the order of a corner's indices
_V, _OTHER = "[1-9][0-9]{0,11}+", "[0-9]{1,12}+"
_CORNERS = (f"{_V}/{_OTHER}/{_OTHER}", f"{_V}//{_OTHER}", f"{_V}/{_OTHER}/?", f"{_V}/?/?")
_ALLOWED = "|".join(
    [
        f"vn?(?: {NUMBER}){{3,}}+|vt(?: {NUMBER}){{2,}}+",
        *(f"f(?: {corner}){{3,}}+" for corner in _CORNERS),
        f"[lp](?: {_V}(?:/{_OTHER})?)++",
        r"(?!(?:v[tn]?|[flp]|curv|surf)(?: |$)).*",
    ]
)
_NAMES = {"o": "object", "g": "group", "usemtl": "material"}
_STATEMENT = re.compile(r"^([flpogs]|usemtl)(?: (.*))?$", re.MULTILINE)
_ELEMENT = re.compile(r"^([flp]) (.*)", re.MULTILINE)


class Run(NamedTuple):
    """What the faces between two `o`, `g`, `usemtl` or `s` statements have in common."""

    object: str = ""
    group: str = ""
    material: str = ""
    smoothing: int = BY_ANGLE


class Batch(NamedTuple):
    """Faces of one size and form. Lines and points count as faces."""

    indices_per_corner: int
    runs: Ints  # of each face


class Repaired(NamedTuple):
    text: bytes  # all the vertices, then each batch of like faces as an object named by its number
    batches: list[Batch]
    runs: list[Run]
    libraries: list[str]
    lines: str  # still in the file's order, for messages


def repair(source: Source) -> Repaired:
    text = as_text(source.read(growth=4))
    libraries = re.findall(r"^[ \t]*+mtllib[ \t]++(.*\S)", text, re.MULTILINE)  # a file's name may have any spaces
    text = tidy(text)
    if (hole := text.find("\0" * 64)) >= 0:  # the vertices in it would shift all that follow
        line = text.count("\n", 0, hole) + 1
        raise source.error(f"line {line}", f"a part of the file is blank, as after a broken download. {REMEDY}")
    if "\\\n" in text:  # a name may end in one too, as many do in Shift JIS
        text = re.sub(r"^(?=(?:v[tn]?|[flp]) )(?:.*\\\n)++.*", _continued, text, flags=re.MULTILINE)
    text = "\n".join(map(_mended, blocks_of_lines(text)))
    if re.search(r"\n[flp] [^-\n]*+-", text):
        text = _counted_from_start(text)
    check_lines(source, text, _ALLOWED, "a vertex like 'v 0.5 0 -1', or a polygon of existing ones like 'f 1 2 3'")

    runs, batches, objects = _sort_faces(text)
    return Repaired(b"".join([*_vertices(text), *objects]), batches, runs, libraries, text)


def check_indices(source: Source, repaired: Repaired) -> None:
    """Refuse the first element that names what the file lacks. It is slow, so it is for after trimesh has stumbled.

    Many files name UVs or normals and have none at all. Those are drawn without.
    """
    counts = [repaired.text.count(f"\n{kind} ".encode()) for kind in _KINDS]
    for line in _ELEMENT.finditer(repaired.lines):
        for corner in line[2].split():
            for kind, count, index in zip(_KINDS, counts, corner.split("/"), strict=False):
                if int(index or 0) > count and (count or kind == "v"):
                    raise line_error(source, line, f"names '{kind}' number {index}, and the file has {count}")


def _continued(lines: re.Match[str]) -> str:
    return tidy(lines[0].replace("\\\n", " ")) + "\n" * lines[0].count("\n")


def _mended(lines: str) -> str:
    lines = re.sub(rf"\n(v[tn])(?: {NUMBER})*? {NOT_FINITE}.*", r"\n\1 0 0 0", f"\n{lines}\n")  # of faces without area
    lines = (
        re.sub(r"(\n(?:v[tn]?|[flps]) [^#\n]*?) ?#.*", r"\1", lines) if "#" in lines else lines
    )  # names may have a #
    return re.sub(r"\nvt \S++(?=\n)", r"\g<0> 0", lines)[1:-1]


def _vertices(text: str) -> Iterator[bytes]:
    has_colors = re.search(r"^v(?: \S++){6}", text, re.MULTILINE)
    for lines in blocks_of_lines(text):
        vertices = "".join(re.findall(r"\nv[tn]? .*", f"\n{lines}"))
        if has_colors:  # trimesh drops them all if one is missing
            vertices = re.sub(r"(?m)(\nv(?: \S++){3})(?: \S++){0,2}$", r"\1 nan nan nan", vertices)
        yield vertices.encode()


def _counted_from_start(text: str) -> str:
    seen: Counter[str] = Counter()

    def absolute(kind: str, index: str) -> str:
        return str(seen[kind] + 1 + int(index)) if re.fullmatch(f"-{_V}", index) else index

    def rewrite(line: re.Match[str]) -> str:
        keyword, *corners = line[0].split()
        seen[keyword] += 1
        if keyword in _KINDS:
            return line[0]
        return " ".join([keyword, *("/".join(map(absolute, _KINDS, corner.split("/"))) for corner in corners)])

    return "\n".join(re.sub(r"(?m)^(?:v[tn]?|[flp]) .*", rewrite, lines) for lines in blocks_of_lines(text))


def _sort_faces(text: str) -> tuple[list[Run], list[Batch], list[bytearray]]:
    """With the text of each batch."""
    runs, groups = [Run()], {}
    forms: dict[tuple[int, int, int], tuple[int, bytearray, array[int]]] = {}
    for keyword, rest in chain.from_iterable(map(_STATEMENT.findall, blocks_of_lines(text))):
        if keyword in _NAMES:
            runs.append(runs[-1]._replace(**{_NAMES[keyword]: rest}))
        elif keyword == "s":
            group = groups.setdefault((runs[-1].object, rest), len(groups) + 1)
            runs.append(runs[-1]._replace(smoothing=FLAT if rest in ("", "0", "off") else group))
        else:
            for face in (rest,) if keyword == "f" else _ends(keyword, rest):
                if (form := (face.count(" "), face.count("/"), face.count("//"))) not in forms:
                    indices = len(re.findall("[0-9]+", face.partition(" ")[0]))
                    forms[form] = indices, bytearray(b"\no %d" % len(forms)), array("i")
                _, lines, numbers = forms[form]
                lines += f"\nf {face}".encode()
                numbers.append(len(runs) - 1)
    batches = [Batch(indices, np.asarray(numbers)) for indices, _, numbers in forms.values()]
    return runs, batches, [lines for _, lines, _ in forms.values()]


def _ends(keyword: str, corners: str) -> list[str]:
    vertices = [corner.partition("/")[0] for corner in corners.split()]
    return vertices if keyword == "p" else [" ".join(pair) for pair in pairwise(vertices)]
