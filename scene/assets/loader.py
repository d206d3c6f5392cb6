"""The asset loader."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from ...core.checks import as_bool
from ...core.errors import UsageError
from ...core.guard import refuse_pickling, uninterrupted
from ..references import DEFAULT_ROOTS, Roots
from .handles import Asset, AssetFormat, FormatRegistry
from .scheduler import Scheduler
from .watcher import Watcher


class AssetLoader:
    """Loads files in the background. A `Main` has one, as `main.assets`."""

    def __init__(
        self, formats: Iterable[AssetFormat], threads: int, main_thread: threading.Thread, roots: Roots = DEFAULT_ROOTS
    ) -> None:
        self._roots = roots
        self._scheduler = Scheduler(threads, main_thread)
        self._formats = FormatRegistry(self._scheduler)
        self._watcher: Watcher | None = None
        for each in formats:
            self.add_format(each)

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    def load(self, path: str | os.PathLike[str], **options: object) -> Asset:
        """Start loading a file, by its extension, and return at once. A model's `options` are `load_scene`'s.

        The same file with the same options gives another handle to the same value. One that failed is tried again.
        """
        return uninterrupted(self._formats.load, self._roots.globalize(path).absolute(), options)

    def add_format(self, format: AssetFormat) -> None:
        """Load the format's extensions through it from now on, even those that another had."""
        self._formats.add(format)

    @property
    def hot_reload(self) -> bool:
        """While it is on, an asset is loaded again when one of its files is saved."""
        return self._watcher is not None

    @hot_reload.setter
    def hot_reload(self, enabled: bool) -> None:
        if as_bool(enabled, "hot_reload") and self._watcher is None:
            self._scheduler.require_open()
            self._watcher = Watcher()
        elif not enabled and (watcher := self._watcher) is not None:
            self._watcher = None
            watcher.close()

    def poll(self) -> None:
        """Finish what has been read, and run the callbacks that are due. Each frame begins with this."""
        if not self._scheduler.on_main_thread:
            raise UsageError("Cannot poll the asset loader here. Call it on the thread that made the Main.")
        self._scheduler.poll()
        if self._watcher is not None:
            self._scheduler.follow_files(self._watcher)

    def close(self) -> None:
        """Cancel every load, wait for the threads to notice, and free every asset. `Main.close` calls it."""
        self.hot_reload = False
        self._scheduler.close()

    def _load_anew(self, path: Path, format: AssetFormat | None = None, **options: object) -> Asset:
        """For the editor: the file as it is now, in a value that nobody else has, or has edited."""
        return self._formats.load_unshared(path.absolute(), format, options)
