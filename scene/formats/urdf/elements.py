"""The attributes of a URDF's elements, with errors that name the link or the joint."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from ....core.arrays import F64
from ....core.dataclass import dataclass
from ....core.errors import AssetError
from ...model.trs import about_axis
from ..polygons.geometry import MAX_COORDINATE
from ..polygons.text import NUMBER
from ..source import Source

_NUMBER = re.compile(NUMBER)


@dataclass(frozen=True, slots=True)
class Place:
    """An element, and what messages call the part of the robot that holds it."""

    source: Source
    name: str
    element: Element

    def error(self, cause: str) -> AssetError:
        return self.source.error(self.name, cause)

    def has(self, tag: str) -> bool:
        return self.element.find(tag) is not None

    def children(self, path: str) -> list["Place"]:
        return [replace(self, element=each) for each in self.element.findall(path)]

    def child(self, tag: str, *, optional: bool = False) -> "Place":
        if (found := self.element.find(tag)) is None and not optional:
            raise self.error(f"<{self.element.tag}> has no <{tag}>. Add one.")
        return replace(self, element=Element(tag) if found is None else found)

    def text(self, attribute: str) -> str:
        if not (text := self.element.get(attribute, "").strip()):
            raise self.error(f"<{self.element.tag}> has no {attribute}. Give it one.")
        return text

    def numbers(self, attribute: str, default: tuple[float, ...] | int) -> F64:
        """`default` is a count if the attribute is required."""
        if isinstance(default, tuple) and not self.element.get(attribute, "").strip():
            return np.array(default, np.float64)
        count, text = len(default) if isinstance(default, tuple) else default, self.text(attribute)
        words = text.split()
        if len(words) != count or not all(_NUMBER.fullmatch(w) and abs(float(w)) <= MAX_COORDINATE for w in words):
            wanted = f"{count} numbers with a decimal point, and spaces between" if count > 1 else "a number, like 0.5"
            raise self.error(f"<{self.element.tag}> has {attribute}={text[:60]!r}. Write {wanted}.")
        return np.array(words, np.float64)

    def number(self, attribute: str, default: float | None = None) -> float:
        return self.numbers(attribute, 1 if default is None else (default,)).item()

    def bound(self, attribute: str) -> float:
        """Exporters write "inf", or the largest double, for a joint without a limit."""
        with suppress(ValueError):
            if abs(value := float(self.element.get(attribute, ""))) > MAX_COORDINATE:
                return math.copysign(math.inf, value)
        return self.number(attribute, 0)

    def origin(self) -> F64:
        """Roll, pitch and yaw turn about the parent's X, Y and Z, in that order."""
        origin = self.child("origin", optional=True)
        roll, pitch, yaw = map(about_axis, np.eye(3), origin.numbers("rpy", (0, 0, 0)))
        transform = yaw @ pitch @ roll
        transform[:3, 3] = origin.numbers("xyz", (0, 0, 0))
        return transform
