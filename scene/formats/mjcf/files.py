"""Gathering an MJCF file and all that it names in memory, so that MuJoCo opens no file that a `Source` would not."""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, tostring

from ....core.errors import AssetError
from ...files import file_size, read_file
from ..markup import read_tree
from ..source import Source

MAX_DOCUMENTS = 256  # included or attached, in all

_NAMED_AFTER_FILE = ("mesh", "hfield", "skin", "texture")
_MAGENTA = {"builtin": "flat", "rgb1": "1 0 1", "rgb2": "1 0 1", "width": "1", "height": "1"}
_GROWTH = 8  # of a file, once MuJoCo has decoded it


def gather(source: Source) -> tuple[str, dict[str, bytes]] | None:
    """The arguments of `MjModel.from_xml_string`, or None for a URDF, which may end in .xml too."""
    gatherer = _Gatherer(source)
    root = gatherer.parse(source.path)
    if root.tag == "robot":
        return None
    if root.tag != "mujoco":
        raise source.error("", f"its top element is <{root.tag}>, and not <mujoco>. Check that it is an MJCF file.")
    return gatherer.whole(root, source.path), gatherer.assets


class _Gatherer:
    def __init__(self, source: Source) -> None:
        self.assets: dict[str, bytes] = {}
        self._source, self._documents = source, 0
        self._keys: dict[Path, str] = {}

    def parse(self, path: Path) -> Element:
        if (count := self._documents + 1) > MAX_DOCUMENTS:
            cause = f"it includes or attaches more than {MAX_DOCUMENTS} files. Check that none includes itself."
            raise self._source.error("", cause)
        self._documents = count
        return read_tree(self._source.part(path), self._read(path))

    def whole(self, root: Element, path: Path) -> str:
        """A model's text with its includes in place, and with keys of `assets` for the names of files."""
        homes: dict[Element, Path] = {}
        self._include(root, path, path, homes)
        folders, strips = {"meshdir": "", "texturedir": ""}, False
        for compiler in root.iter("compiler"):
            for name, targets in (("assetdir", [*folders]), ("meshdir", ["meshdir"]), ("texturedir", ["texturedir"])):
                if name in compiler.attrib:
                    folders |= dict.fromkeys(targets, compiler.attrib.pop(name))
            strips = compiler.attrib.pop("strippath", str(strips).lower()) == "true"
        for element in root.iter():
            folder = {"texture": folders["texturedir"], "model": ""}.get(element.tag, folders["meshdir"])
            try:
                for attribute in [name for name, value in element.attrib.items() if name.startswith("file") and value]:
                    named = PurePosixPath(element.attrib[attribute].replace("\\", "/"))
                    if attribute == "file" and element.tag in _NAMED_AFTER_FILE:
                        element.attrib.setdefault("name", named.stem)
                    named = PurePosixPath(named.name) if strips and element.tag != "model" else named
                    beside = homes[element] if element.tag == "model" else path
                    found = self._find((str(folder / named), beside), (str(named), homes[element]))
                    element.set(attribute, self._key(found, is_model=element.tag == "model"))
            except AssetError as error:
                if element.tag != "texture":
                    raise
                self._source.tolerate(f"texture {element.get('name', '')!r}", str(error), "It is drawn in magenta.")
                element.attrib = {name: element.attrib[name] for name in element.attrib.keys() & {"name", "type"}}
                element.attrib |= _MAGENTA
        return tostring(root, "unicode")

    def _include(self, root: Element, home: Path, main: Path, homes: dict[Element, Path]) -> None:
        """Note the file that each element is from, and put what is included in place."""
        for parent in list(root.iter()):
            homes[parent], children = home, []
            for child in parent:
                if child.tag == "include":
                    path = self._find((reference := child.get("file", ""), main), (reference, home))
                    self._include(included := self.parse(path), path, main, homes)
                    children += included
                else:
                    children.append(child)
            parent[:] = children

    def _find(self, first: tuple[str, Path], second: tuple[str, Path]) -> Path:
        """Each is a reference, and the file that it is relative to. MuJoCo tries them in this order."""
        source = self._source
        for reference, beside in (first, second) if first[1] != second[1] else ():
            with suppress(AssetError):
                if source.locate(reference, beside, False).match == "exact":
                    return source.find(reference, beside, is_uri=False)
        return source.find(*first, is_uri=False)

    def _key(self, path: Path, *, is_model: bool) -> str:
        if path not in self._keys:
            content = self.whole(self.parse(path), path).encode() if is_model else self._read(path)
            self._keys[path] = key = f"{len(self.assets)}_{path.stem}{'.xml' if is_model else path.suffix.lower()}"
            self.assets[key] = content
        return self._keys[path]

    def _read(self, path: Path) -> bytes:
        self._source.reserve(_GROWTH * file_size(path), "")
        return read_file(path)
