"""Matching what one stage hands to the next, and packing it into the numbered slots that Vulkan needs."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .....core.dataclass import dataclass
from .declarations import Stage, Variable
from .names import PER_INSTANCE, USER, access
from .tokens import Token
from .types import Type, vector_type


class Link(NamedTuple):
    source: str  # GLSL, in the vertex stage
    target: str
    type: Type
    qualifiers: frozenset[str]
    place: Token


class Packed(NamedTuple):
    slots: list[str]  # declarations, with `{side}` for `out` or `in`
    writes: list[str]  # statements
    reads: list[str]


@dataclass(slots=True)
class _Slot:
    location: int
    form: str
    used: int = 0


def link(vertex: Stage, fragment: Stage, reads: frozenset[str]) -> Iterator[Link]:
    """The fragment stage's inputs, and those of the engine's values for one instance that it `reads`."""
    outputs = vertex.variables("out")
    for wanted in fragment.variables("in"):
        name, given = wanted.name.text, _partner(wanted, outputs)
        if given is None and fragment.uses(name):
            written = ", ".join(output.name.text for output in outputs) or "nothing"
            raise wanted.name.error(f"The vertex stage has no `out` named {name}. It writes {written}.")
        if given is None:
            continue
        if given.type != wanted.type:
            raise wanted.name.error(
                f"{name} is {wanted.type} here, and {given.type} in the vertex stage. Make them equal."
            )
        for path, kind in wanted.type.leaves(""):
            source, target = (access(USER + side.name.text, path) for side in (given, wanted))
            yield Link(source, target, kind, given.qualifiers | wanted.qualifiers, wanted.name)
    for name in sorted(reads & PER_INSTANCE.keys()):
        yield Link(name, name, Type(PER_INSTANCE[name]), frozenset(("flat",)), fragment.words.get(name, fragment.start))


def pack(links: Iterator[Link], locations: Sequence[int]) -> Packed:
    slots: list[_Slot] = []
    writes: list[str] = []
    reads: list[str] = []
    widest_first = sorted(itertools.chain.from_iterable(map(_vectors, links)), key=lambda part: -part[0])
    for width, index, each in widest_first:
        scalar = "float" if each.type.scalar == "float" else "int"
        flat = scalar == "int" or "flat" in each.qualifiers
        form = "flat " * flat + "centroid " * ("centroid" in each.qualifiers) + "{side} " + vector_type(scalar, 4)
        slot = next((slot for slot in slots if slot.form == form and slot.used + width <= 4), None)
        if slot is None:
            if len(slots) == len(locations):
                raise each.place.error(
                    f"The stages exchange more than the {len(locations)} vectors of four that this kind of shader "
                    "has. Pass fewer values; an instance's matrix takes four."
                )
            slots.append(slot := _Slot(locations[len(slots)], form))
        lanes = f"custom_varying{slot.location}.{'xyzw'[slot.used : slot.used + width]}"
        slot.used += width
        # OpenGL ES lacks `noperspective`, but a factor of w undoes the correction.
        times, over = (" * custom_position.w", " * gl_FragCoord.w") if "noperspective" in each.qualifiers else ("", "")
        writes.append(f"{lanes} = {vector_type(scalar, width)}({each.source}{index}){times};")
        reads.append(f"{each.target}{index} = {vector_type(each.type.scalar, width)}({lanes}){over};")
    return Packed([f"VARYING({s.location}) {s.form} custom_varying{s.location};" for s in slots], writes, reads)


def _partner(wanted: Variable, outputs: list[Variable]) -> Variable | None:
    named = (given for given in outputs if (given.block or given.name.text) == (wanted.block or wanted.name.text))
    placed = (given for given in outputs if wanted.location is not None and given.location == wanted.location)
    return next(itertools.chain(named, placed), None)


def _vectors(each: Link) -> Iterator[tuple[int, str, Link]]:
    """The width and the subscripts of each element of an array, and of each column of a matrix."""
    width, *columns = each.type._replace(length=0).shape or (1,)
    for subscripts in itertools.product(*map(range, filter(None, (each.type.length, *columns)))):
        yield width, "".join(f"[{subscript}]" for subscript in subscripts), each
