"""The model files that a scene has on the server, so that adding one again reads and uploads nothing."""

import os
from dataclasses import field
from pathlib import Path
from weakref import WeakValueDictionary

from ..core.dataclass import dataclass
from .files import file_stamp
from .formats import read_source
from .formats.source import Source
from .model import Model
from .nodes.prefab import Prefab
from .nodes.resources import SharedResources
from .references import Roots


@dataclass(eq=False)
class ModelFile:
    """One read of a file. It observes the reader, to learn what else the model came from."""

    path: Path
    strict: bool
    roots: Roots
    stamps: dict[Path, object] = field(default_factory=dict)
    prefab: Prefab | None = None

    @property
    def key(self) -> object:
        """References are found from the folder that was named, wherever a link to the file leads."""
        return os.path.realpath(self.path.parent), self.path.name, self.strict, self.roots

    def read(self) -> Model:
        self.watch(self.path)
        return read_source(Source(self.path, self.roots, self.strict, observer=self))

    def watch(self, path: Path) -> None:
        self.stamps.setdefault(path.absolute(), file_stamp(path))

    def report(self, progress: float) -> None:
        """Nobody waits for it."""


class PrefabCache:
    """It keeps nothing alive: a file is forgotten with the last node that draws one of its meshes."""

    def __init__(self, resources: SharedResources) -> None:
        self._resources = resources
        self._files = WeakValueDictionary[object, ModelFile]()

    def find(self, file: ModelFile) -> Prefab | None:
        """None if the file or one that it refers to has changed, or if a part of it has been freed."""
        known = self._files.get(file.key) if file_stamp(file.path) else None
        if known is None or known.prefab is None or not self._resources.are_whole(known.prefab.columns["geometry"]):
            return None
        return known.prefab if all(file_stamp(path) == stamp for path, stamp in known.stamps.items()) else None

    def add(self, file: ModelFile, prefab: Prefab) -> None:
        file.prefab, self._files[file.key] = prefab, file
        self._resources.keep(file, prefab.columns["geometry"])
