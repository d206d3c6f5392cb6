"""Opening files in the background. Whatever is shown stays until its successor has loaded."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..core.errors import VitrailError
from ..core.rid import RID, Kind
from ..scene.application.layers import Application
from ..scene.assets.builtin import SceneFormat
from ..scene.assets.handles import Asset, AssetFormat, LoadRequest
from ..scene.assets.state import LoadState
from ..scene.files import as_path
from ..scene.scene import Scene
from ..scene.skies.panorama import Panorama
from ..servers.rendering.storage.environments import PreparedSky
from .prompts import Action, Prompts

PANORAMAS = (".hdr", ".exr")

log = logging.getLogger("vitrail")


class _PanoramaFormat(AssetFormat[PreparedSky, PreparedSky]):
    """While the asset is held, a scene that is given its path finds it read and filtered."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def read(self, request: LoadRequest) -> PreparedSky:
        return Panorama.named(request.path, self._limit).prepared()


def worth_opening(dropped: Sequence[str]) -> Sequence[str]:
    """A model is often dropped together with its buffers and textures, which it reads itself."""
    models = [path for path in dropped if path.lower().endswith(tuple(SceneFormat.extensions))]
    return [*models, *(path for path in dropped if path.lower().endswith(PANORAMAS))] if models else dropped


class Opener:
    """Files are shown in the order in which they were asked for, so the last one wins however long each takes."""

    def __init__(
        self,
        main: Application,
        prompts: Prompts,
        scene: Callable[[], Scene],
        show: Callable[[Scene | RID | Path, Path], None],
        keeping_edits: Callable[[Action, Action], None],
    ) -> None:
        self._main, self._prompts, self._show, self._keeping_edits = main, prompts, show, keeping_edits
        self._scene = scene
        self.loading: list[Asset] = []
        self._shown: dict[type, Asset] = {}  # a model and an image

    def open(self, path: str | os.PathLike[str]) -> None:
        try:
            file = as_path(path, "path")
            limit = self._main.rendering_server.capabilities.max_texture_size
            format = _PanoramaFormat(limit) if file.suffix.lower() in PANORAMAS else None
            up = self._scene().up  # passed only where it matters: a program's own format need not take it
            options = {"up": up} if up != "y" and file.suffix.lower() in SceneFormat.extensions else {}
            asset = self._main.assets._load_anew(file, format, **options)
            self.loading.append(asset.on_failed(partial(log.error, "%s")))
        except VitrailError as error:
            self._prompts.fail(error)

    def poll(self) -> None:
        """A model may replace the document, so it waits for whatever is being asked about that."""
        while self.loading and (asset := self.loading[0]).state not in (LoadState.QUEUED, LoadState.LOADING):
            if asset.state is not LoadState.LOADED or not isinstance(asset.value, Scene):
                self._finish(self.loading.pop(0))
            elif self._prompts.busy:
                return
            else:
                self._keeping_edits(partial(self._finish, self.loading.pop(0)), asset.free)

    def cancel(self) -> None:
        while self.loading:
            self.loading.pop().free()

    def free(self) -> None:
        self.cancel()
        while self._shown:
            self._shown.popitem()[1].free()

    def _finish(self, asset: Asset) -> None:
        try:
            spare = self._take(asset)
        except VitrailError as error:
            spare = asset
            self._prompts.tell_of(error)
        if spare is not None:
            spare.free()

    def _take(self, asset: Asset) -> Asset | None:
        """Returns the asset that is no longer needed."""
        if isinstance(value := asset.value, PreparedSky):
            self._show(asset.path, asset.path)
            return asset
        if not (isinstance(value, Scene) or (isinstance(value, RID) and value.kind == Kind.TEXTURE)):
            self._prompts.fail(f"Cannot show '{asset.path}': it is neither a model nor an image.")
            return asset
        self._show(value, asset.path)
        previous, self._shown[type(value)] = self._shown.get(type(value)), asset
        return previous
