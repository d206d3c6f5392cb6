"""From MTL's Phong materials, and its later PBR statements, to metallic-roughness."""

import math
import re
from dataclasses import field
from pathlib import Path

from ....core.dataclass import dataclass
from ....servers.rendering.device.resources import Sampler
from ...model import Material, Parameter
from ..polygons.geometry import PLAIN, roughness_of
from ..polygons.materials import Map, base_color, holds_normals, placed_map, roughness_and_metal
from ..polygons.text import NOT_FINITE, NUMBER
from ..polygons.textures import ALPHA, BLUE, GREEN, RED, Textures

_LARGEST = 1e9
_OPTION = re.compile(rf"-(?:(o|s|t|mm)((?:\s++{NUMBER}(?=\s)){{1,3}})|(\w++)\s++(\S++))\s++")
_LATE_OPTION = re.compile(r"\s-(?:bm|o|s|t|mm|clamp|imfchan|blend[uv])\s")
_FACTORS = ("kd", "ks", "ke", "d", "tr", "ns", "pr", "pm", "pc", "pcr")
_RELIEFS = ("norm", "map_bump", "bump")
_MAPS = ("map_kd", "map_d", "map_pr", "map_pm", "map_ke", *_RELIEFS)
_CHANNELS = {"r": RED, "g": GREEN, "b": BLUE, "m": ALPHA}


@dataclass(frozen=True, slots=True)
class Definition:
    """The statements under one `newmtl`."""

    name: str
    path: Path
    is_blenders: bool  # Blender 3 and later
    statements: dict[str, tuple[int, str]] = field(default_factory=dict)  # by lower-case keyword: line and arguments

    def place(self, keyword: str) -> str:
        return f"line {self.statements[keyword][0]} of '{self.path.name}'"

    def numbers(self, keyword: str) -> list[float]:
        """Three numbers, none negative, of which the file may give only the first; or none if it has none."""
        words = self._words(keyword)
        if not all(re.fullmatch(NUMBER, word) for word in words):
            return []
        values = [min(max(float(word), 0.0), _LARGEST) for word in words]
        return values + values[:1] * (3 - len(values))

    def unreadable(self) -> list[str]:
        """The statements that should be numbers and are not. NaN is only an exporter's way to say nothing."""
        return [
            keyword
            for keyword in _FACTORS
            if not all(re.fullmatch(f"{NUMBER}|{NOT_FINITE}", word) for word in self._words(keyword))
        ]

    def _words(self, keyword: str) -> list[str]:
        text = re.split(r"(?<!1\.)#", self.statements.get(keyword, (0, ""))[1])[0]
        words = [word for word in text.split() if word not in ("xyz", "-halo")]
        return [] if "spectral" in words else words[: 3 if keyword.startswith("k") else 1]

    def fraction(self, keyword: str, default: float) -> float:
        return min([*self.numbers(keyword), default][0], 1.0)

    def map(self, keyword: str) -> tuple[str, dict[str, str]]:
        """A map's file, whose name may contain spaces, and the options before it or, as some write them, after it."""
        text, at = re.split(r"\s#\s", self.statements[keyword][1])[0] + " ", 0
        while option := _OPTION.match(text, at):
            at = option.end()
        end = late.start() if (late := _LATE_OPTION.search(text, at)) else len(text)
        options = _OPTION.findall(text[:at] + text[end:])
        return text[at:end].strip().strip('"'), {(a or c).lower(): (b or d).lower() for a, b, c, d in options}

    def files(self) -> list[str]:
        return [self.map(keyword)[0] for keyword in _MAPS if keyword in self.statements]


def convert(definition: Definition, textures: Textures) -> Material:
    def find(keyword: str) -> Map | None:
        return _read_map(definition, keyword, textures) if keyword in definition.statements else None

    parameters: dict[str, Parameter] = {**PLAIN}
    parameters |= _base_color(definition, find("map_kd"), find("map_d"), textures)
    parameters |= _reflection(definition, find("map_pr"), find("map_pm"), textures)

    emissive = definition.numbers("ke")
    if glow := find("map_ke"):
        parameters["emissive_map"] = glow.texture
        emissive = emissive if any(emissive) else [1.0] * 3
    if any(emissive):
        parameters["emissive"] = tuple(emissive)

    relief_keyword = next((keyword for keyword in _RELIEFS if keyword in definition.statements), "")
    relief = find(relief_keyword)
    if relief and holds_normals(relief.image):
        parameters["normal_map"] = relief.texture
        if re.fullmatch(NUMBER, strength := definition.map(relief_keyword)[1].get("bm", "1")):
            parameters["normal_scale"] = _bounded(strength)
    return Material(definition.name, parameters)


def _base_color(
    definition: Definition, color: Map | None, cutout: Map | None, textures: Textures
) -> dict[str, Parameter]:
    diffuse = definition.numbers("kd") or [0.6] * 3
    if color and len(set(diffuse)) == 1:  # exporters leave their default grey, or black, beside a texture
        diffuse = [1.0] * 3
    # Tr is 1 - d, but exporters mix them up and write "Tr 1" or "d 0" for opaque. Nobody means wholly invisible.
    opacity = definition.fraction("d", 0.0) or 1.0 - definition.fraction("tr", 0.0) or 1.0
    return base_color(diffuse, opacity, color, cutout, textures)


def _reflection(
    definition: Definition, rough: Map | None, metal: Map | None, textures: Textures
) -> dict[str, Parameter]:
    roughness = PLAIN["roughness"]
    if exponent := definition.numbers("ns"):
        roughness = 1 - math.sqrt(min(exponent[0] / 1000, 1)) if definition.is_blenders else roughness_of(exponent[0])
    parameters: dict[str, Parameter] = {
        "roughness": definition.fraction("pr", roughness),
        "metallic": definition.fraction("pm", 0.0),
    }
    specular = definition.numbers("ks")
    if specular and not any(specular) and not (rough or metal or {"pr", "pm"} & definition.statements.keys()):
        parameters["specular"] = 0.0
    if clearcoat := definition.fraction("pc", 0.0):
        parameters |= {"clearcoat": clearcoat, "clearcoat_roughness": definition.fraction("pcr", 0.0)}
    return parameters | roughness_and_metal(rough, metal, textures)


def _read_map(definition: Definition, keyword: str, textures: Textures) -> Map:
    name, options = definition.map(keyword)
    image = textures.get(name, definition.path, definition.place(keyword))

    def pair(option: str, default: float) -> list[float]:
        words = [word for word in options.get(option, "").split() if re.fullmatch(NUMBER, word)]
        return [*map(_bounded, words), default, default][:2]

    wrap = "clamp" if options.get("clamp") == "on" else "repeat"
    texture = placed_map(image, Sampler(wrap_u=wrap, wrap_v=wrap), pair("o", 0.0), pair("s", 1.0))
    return Map(texture, _CHANNELS.get(options.get("imfchan", "")))


def _bounded(number: str) -> float:
    return min(max(float(number), -_LARGEST), _LARGEST)
