"""Rewriting an OBJ file into the form that trimesh reads rightly.

Left alone, it skips indented lines, counts negative indices from the file's end, fans out concave polygons where
their sizes are mixed, and drops lines and smoothing groups.
"""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from ..polygons.smoothing import BY_ANGLE, FLAT
from ..polygons.text import NOT_FINITE, NUMBER, REMEDY, check_lines, line_error, tidy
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
_ELEMENT = re.compile(r"^([flp]) (.*)", re.MULTILINE)


class Run(NamedTuple):
    """What the faces between two `o`, `g`, `usemtl` or `s` statements have in common."""

    object: str = ""
    group: str = ""
    material: str = ""
    smoothing: int = BY_ANGLE


class Batch(NamedTuple):
    """Faces of one size and form. Lines and points count as faces."""

    faces: list[str]
    runs: list[int]  # of each face

    @property
    def indices_per_corner(self) -> int:
        return len(re.findall("[0-9]+", self.faces[0].partition(" ")[0]))


class Repaired(NamedTuple):
    text: str  # all the vertices, then each batch of like faces as an object named by its number
    batches: list[Batch]
    runs: list[Run]
    lines: str  # still in the file's order, for messages


def repair(source: Source, text: str) -> Repaired:
    text = tidy(text)
    if (hole := text.find("\0" * 64)) >= 0:  # the vertices in it would shift all that follow
        line = text.count("\n", 0, hole) + 1
        raise source.error(f"line {line}", f"a part of the file is blank, as after a broken download. {REMEDY}")
    if "\\\n" in text:  # a name may end in one too, as many do in Shift JIS
        text = re.sub(r"^(?=(?:v[tn]?|[flp]) )(?:.*\\\n)++.*", _continued, text, flags=re.MULTILINE)
    text = re.sub(rf"\n(v[tn])(?: {NUMBER})*? {NOT_FINITE}.*", r"\n\1 0 0 0", text)  # written for faces without area
    text = re.sub(r"^((?:v[tn]?|[flps]) [^#\n]*?) ?#.*", r"\1", text, flags=re.MULTILINE)  # names may contain a #
    text = re.sub(r"\nvt \S++(?=\n)", r"\g<0> 0", text)
    if re.search(r"\n[flp] [^-\n]*+-", text):
        text = _counted_from_start(text)
    check_lines(source, text, _ALLOWED, "a vertex like 'v 0.5 0 -1', or a polygon of existing ones like 'f 1 2 3'")

    vertices = "\n" + "\n".join(re.findall(r"^v[tn]? .*", text, re.MULTILINE)) + "\n"
    if re.search(r"\nv(?: \S++){6}", vertices):  # trimesh drops all colours if one is missing
        vertices = re.sub(r"(\nv(?: \S++){3})(?: \S++){0,2}(?=\n)", r"\1 nan nan nan", vertices)
    runs, batches = _sort_faces(text)
    objects = [f"o {number}\nf " + "\nf ".join(batch.faces) for number, batch in enumerate(batches)]
    return Repaired(vertices + "\n".join(objects), batches, runs, text)


def check_indices(source: Source, repaired: Repaired) -> None:
    """Refuse the first element that names what the file lacks. It is slow, so it is for after trimesh has stumbled.

    Many files name UVs or normals and have none at all. Those are drawn without.
    """
    counts = [repaired.text.count(f"\n{kind} ") for kind in _KINDS]
    for line in _ELEMENT.finditer(repaired.lines):
        for corner in line[2].split():
            for kind, count, index in zip(_KINDS, counts, corner.split("/"), strict=False):
                if int(index or 0) > count and (count or kind == "v"):
                    raise line_error(source, line, f"names '{kind}' number {index}, and the file has {count}")


def _continued(lines: re.Match[str]) -> str:
    return tidy(lines[0].replace("\\\n", " ")) + "\n" * lines[0].count("\n")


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

    return re.sub(r"^(?:v[tn]?|[flp]) .*", rewrite, text, flags=re.MULTILINE)


def _sort_faces(text: str) -> tuple[list[Run], list[Batch]]:
    runs, groups = [Run()], {}
    batches: dict[tuple[int, int, int], Batch] = defaultdict(lambda: Batch([], []))
    for keyword, rest in re.findall(r"^([flpogs]|usemtl)(?: (.*))?$", text, re.MULTILINE):
        if keyword in _NAMES:
            runs.append(runs[-1]._replace(**{_NAMES[keyword]: rest}))
        elif keyword == "s":
            group = groups.setdefault((runs[-1].object, rest), len(groups) + 1)
            runs.append(runs[-1]._replace(smoothing=FLAT if rest in ("", "0", "off") else group))
        else:
            for face in (rest,) if keyword == "f" else _ends(keyword, rest):
                faces, numbers = batches[face.count(" "), face.count("/"), face.count("//")]
                faces.append(face)
                numbers.append(len(runs) - 1)
    return runs, list(batches.values())


def _ends(keyword: str, corners: str) -> list[str]:
    vertices = [corner.partition("/")[0] for corner in corners.split()]
    return vertices if keyword == "p" else [" ".join(pair) for pair in pairwise(vertices)]
