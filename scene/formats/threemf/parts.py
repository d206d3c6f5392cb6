"""The XML of one model part of a 3MF package, as plain records."""

import re
from array import array
from dataclasses import field
from typing import NamedTuple

import numpy as np

from ....core.arrays import F64
from ....core.dataclass import dataclass
from ..markup import parse_xml
from ..source import Source

UNSET = -1

_UNITS = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 1e-2, "inch": 0.0254, "foot": 0.3048, "meter": 1.0}
_PATH = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06 path"
_GROUPS = ("basematerials", "colorgroup", "texture2dgroup", "compositematerials", "multiproperties")
_NOT_DRAWN = {"beamlattice": "beam lattices", "booleanshape": "boolean shapes", "levelset": "level sets"}
_NOT_DRAWN |= {"displacementmesh": "displaced meshes", "slicestack": "slices"}


class Placement(NamedTuple):
    """A component or a build item."""

    part: str | None  # if the object is in another
    object: int
    transform: F64


@dataclass(slots=True)
class Object:
    """An `<object>`: a mesh, or placements of other objects."""

    name: str = ""
    group: int = UNSET  # of the property for triangles that have none
    index: int = 0
    coordinates: "array[float]" = field(default_factory=lambda: array("d"))
    corners: "array[int]" = field(default_factory=lambda: array("i"))
    properties: "array[int]" = field(default_factory=lambda: array("i"))  # a triangle, its group and three indices
    components: list[Placement] = field(default_factory=list)


@dataclass(slots=True)
class Group:
    """Properties that triangles choose from. A row is an sRGB colour, a UV, shares of a mix, or indices of layers."""

    kind: str
    attributes: dict[str, str]
    rows: list[list[float]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


class Part:
    """One model part's objects, property groups, textures and build items."""

    def __init__(self, source: Source, data: bytes, name: str) -> None:
        self.name, self.unit = name, _UNITS["millimeter"]
        self.objects: dict[int, Object] = {}
        self.groups: dict[int, Group] = {}
        self.textures: dict[int, dict[str, str]] = {}
        self.items: list[Placement] = []
        self._source, self._object, self._group = source, Object(), Group("", {})
        parse_xml(source, data, name, self._element)

    def _element(self, qualified: str, attributes: dict[str, str]) -> None:
        name, current = qualified.rpartition(" ")[2], self._object
        if name == "triangle":
            if "p1" in attributes or "pid" in attributes:
                first = attributes.get("p1", current.index)
                own = (attributes.get("pid", current.group), first, *(attributes.get(p, first) for p in ("p2", "p3")))
                current.properties.extend((len(current.corners) // 3, *map(int, own)))
            current.corners.extend((int(attributes["v1"]), int(attributes["v2"]), int(attributes["v3"])))
        elif name == "vertex":
            current.coordinates.extend((float(attributes["x"]), float(attributes["y"]), float(attributes.get("z", 0))))
        elif name == "tex2coord":
            self._group.rows.append([float(attributes["u"]), float(attributes["v"])])
        elif name in ("color", "base"):
            self._group.rows.append(_color(attributes["color" if name == "color" else "displaycolor"]))
            self._group.names.append(attributes.get("name", ""))
        elif name in ("composite", "multi"):
            self._group.rows.append([*map(float, attributes["values" if name == "composite" else "pindices"].split())])
        elif name in _GROUPS:
            self._group = self.groups[int(attributes["id"])] = Group(name, attributes)
        elif name == "object":
            number = attributes["id"]
            default = array("i", [int(attributes.get("pid", UNSET)), int(attributes.get("pindex", 0))])
            title = attributes.get("name") or f"object {number}"
            self._object = self.objects[int(number)] = Object(title, default[0], default[1])
        elif name in ("component", "item"):
            placement = Placement(attributes.get(_PATH), int(attributes["objectid"]), _transform(attributes))
            (self.items if name == "item" else current.components).append(placement)
        elif name == "texture2d":
            self.textures[int(attributes["id"])] = attributes | {"path": attributes["path"]}
        elif name == "model":
            if (unit := attributes.get("unit", "millimeter")) not in _UNITS:
                raise ValueError(f"the unit {unit!r} is none of {', '.join(_UNITS)}")
            self.unit = _UNITS[unit]
        elif name in _NOT_DRAWN:
            self._source.warn("", f"Vitrail does not draw its {_NOT_DRAWN[name]}. They are skipped.")
            self._object = Object()  # which takes any vertices and triangles that those have


def _color(text: str) -> list[float]:
    if not re.fullmatch("#[0-9a-fA-F]{6}(?:[0-9a-fA-F]{2})?", text.strip()):
        raise ValueError(f"{text[:20]!r} is no colour like #FF8000")
    return [level / 255 for level in (bytes.fromhex(text.strip()[1:]) + b"\xff")[:4]]


def _transform(attributes: dict[str, str]) -> F64:
    transform, numbers = np.eye(4), [*map(float, attributes.get("transform", "").split())]
    if len(numbers) not in (0, 12):
        raise ValueError(f"a transform has {len(numbers)} numbers, and not 12")
    if numbers:
        transform[:3] = np.reshape(numbers, (4, 3)).T
    return transform
