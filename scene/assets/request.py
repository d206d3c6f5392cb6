"""One read of one file."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.checks import UNIT, as_number
from ...core.errors import LoadCancelled
from ..files import as_path, file_stamp

if TYPE_CHECKING:
    from .asset import Asset
    from .entry import Entry
    from .loader import AssetLoader


class LoadRequest:
    """What `AssetFormat.read` is handed. Once nobody wants the file, each of its calls raises `LoadCancelled`."""

    def __init__(self, loader: "AssetLoader", entry: "Entry") -> None:
        self.path: Path = entry.path  # absolute
        self.previous: object = entry.value  # on a reload, the value so far; else None
        self._loader, self._entry = loader, entry
        self._started = False
        self._progress = 0.0
        self._stamps: dict[Path, object] = {}
        self._dependencies: list[Asset] = []

    def report(self, progress: float) -> None:
        """Say how much is done, from 0 to 1."""
        self._require_wanted()
        self._progress = max(self._progress, as_number(progress, "progress", UNIT))

    def watch(self, path: str | os.PathLike[str]) -> Path:
        """Name another file, before reading it, so that a change to it reloads this one. Returns its whole path.

        Here and in `load`, a relative path starts at this file's folder.
        """
        self._require_wanted()
        whole = self.path.parent / as_path(path, "path")
        self._stamps.setdefault(whole, file_stamp(whole))
        return whole

    def load(self, path: str | os.PathLike[str], **options: object) -> "Asset":
        """Start loading an asset that this one needs, and which then lives as long as this one does."""
        return self._loader._acquire(self.path.parent / as_path(path, "path"), options, self)

    @property
    def _outdated(self) -> bool:
        return any(file_stamp(path) != stamp for path, stamp in self._stamps.items())

    def _require_wanted(self) -> None:
        if self._entry.pending is not self:
            raise LoadCancelled(f"Loading '{self.path}' was cancelled. Let this error end the read.")
