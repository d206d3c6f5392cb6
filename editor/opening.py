"""Opening files in the background. Whatever is shown stays until its successor has loaded."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..core.errors import VitrailError
from ..core.rid import RID, Kind
from ..scene.assets.asset import Asset, LoadState
from ..scene.assets.builtin import SceneFormat
from ..scene.assets.format import AssetFormat
from ..scene.assets.request import LoadRequest
from ..scene.files import as_path
from ..scene.layers import Application
from ..scene.scene import Scene
from ..scene.stage import kept_panorama

PANORAMAS = (".hdr", ".exr")

log = logging.getLogger("vitrail")


class _PanoramaFormat(AssetFormat[Path, Path]):
    """The scene makes the sky, and finds the file already read."""

    def read(self, request: LoadRequest) -> Path:
        kept_panorama(request.path)
        return request.path


def worth_opening(dropped: Sequence[str]) -> Sequence[str]:
    """A model is often dropped together with its buffers and textures, which it reads itself."""
    models = [path for path in dropped if path.lower().endswith(tuple(SceneFormat.extensions))]
    return [*models, *(path for path in dropped if path.lower().endswith(PANORAMAS))] if models else dropped


class Opener:
    """Files are shown in the order in which they were asked for, so the last one wins however long each takes."""

    def __init__(self, main: Application, show: Callable[[Scene | RID | Path, Path], None]) -> None:
        self._main, self._show = main, show
        self.loading: list[Asset] = []
        self.error = ""  # the latest, until it is dismissed
        self._shown: dict[type, Asset] = {}  # a model and an image

    def open(self, path: str | os.PathLike[str]) -> None:
        try:
            file = as_path(path, "path")
            format = _PanoramaFormat() if file.suffix.lower() in PANORAMAS else None
            self.loading.append(self._main.assets._load_anew(file, format).on_failed(partial(log.error, "%s")))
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
        if isinstance(value := asset.value, Path):
            self._show(value, asset.path)
            return asset
        if not (isinstance(value, Scene) or (isinstance(value, RID) and value.kind == Kind.TEXTURE)):
            self.fail(f"Cannot show '{asset.path}': it is neither a model nor an image.")
            return asset
        self._show(value, asset.path)
        previous, self._shown[type(value)] = self._shown.get(type(value)), asset
        return previous
