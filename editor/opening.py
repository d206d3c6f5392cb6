"""Opening files in the background. Whatever is shown stays until its successor has loaded."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..core.errors import VitrailError
from ..core.rid import RID, Kind
from ..scene.assets.asset import Asset, LoadState
from ..scene.layers import Application
from ..scene.scene import Scene

PANORAMAS = (".hdr", ".exr")

log = logging.getLogger("vitrail")


class Opener:
    """Files are shown in the order in which they were asked for, so the last one wins however long each takes."""

    def __init__(self, main: Application, show: Callable[[Scene | RID, Path], None]) -> None:
        self._main, self._show = main, show
        self.loading: list[Asset] = []
        self.error = ""  # the latest, until it is dismissed
        self._shown: dict[type, Asset] = {}  # a model and an image

    def open(self, path: str | os.PathLike[str]) -> None:
        try:
            self.loading.append(self._main.assets.load(path).on_failed(partial(log.error, "%s")))
        except VitrailError as error:
            self.fail(error)

    def poll(self) -> None:
        while self.loading and self.loading[0].state not in (LoadState.QUEUED, LoadState.LOADING):
            asset = self.loading.pop(0)
            try:
                asset = self._take(asset)
            except VitrailError as error:
                self.error = str(error)
            if asset is not None:
                asset.free()

    def fail(self, error: object) -> None:
        self.error = str(error)
        log.error("%s", error)

    def cancel(self) -> None:
        while self.loading:
            self.loading.pop().free()

    def free(self) -> None:
        self.cancel()
        while self._shown:
            self._shown.popitem()[1].free()

    def _take(self, asset: Asset) -> Asset | None:
        """Returns the asset that is no longer needed."""
        value = asset.value
        if not (isinstance(value, Scene) or (isinstance(value, RID) and value.kind == Kind.TEXTURE)):
            self.fail(f"Cannot show '{asset.path}': it is neither a model nor an image.")
            return asset
        self._show(value, asset.path)
        if asset.path.suffix.lower() in PANORAMAS:
            return asset
        previous, self._shown[type(value)] = self._shown.get(type(value)), asset
        return previous
