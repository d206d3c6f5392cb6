"""What the scenes of one server share: skies, and the viewport that takes their pictures."""

import functools
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..core.arrays import F32
from ..core.camera import Camera
from ..core.checks import as_size
from ..core.errors import AssetError, UsageError
from ..core.frame import Frame
from ..core.rid import RID
from ..servers.rendering.server import RenderingServer
from .images import read_panorama
from .studio import studio_panorama

PathLike = str | os.PathLike[str]

MAX_IDLE_SKIES = 8


def as_path(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike) or not isinstance(os.fspath(value), str):
        raise UsageError(f"{name} is of type {type(value).__name__}. Pass a file's path, as text or as a Path.")
    return Path(value)


class Stage:
    def __init__(self, server: RenderingServer) -> None:
        self._server = server
        self._skies: dict[object, RID] = {}  # the most recently used last
        self._viewport: RID | None = None
        self._camera: RID | None = None

    def sky(self, environment: PathLike | RID | None, in_use: Iterable[RID | None]) -> RID | None:
        """A panorama is read again only if its file has changed, or if many others were used since."""
        if environment is None or isinstance(environment, RID):
            return environment
        path = None if isinstance(environment, str) and environment == "studio" else as_path(environment, "environment")
        key = path and _identity(path)
        self._skies[key] = self._skies.pop(key, None) or self._create_sky(path)
        if len(self._skies) > MAX_IDLE_SKIES:
            busy = set(in_use)
            for idle in [other for other, sky in self._skies.items() if sky not in busy][:-MAX_IDLE_SKIES]:
                self._server.free_rid(self._skies.pop(idle))
        return self._skies[key]

    def check_size(self, size: object) -> tuple[int, int]:
        return as_size(size, self._server.capabilities.max_texture_size)

    def draw(self, scenario: RID, camera: Camera, size: tuple[int, int], msaa: int) -> Frame:
        server = self._server
        if self._viewport is None or self._camera is None:
            self._viewport, self._camera = server.viewport_create(), server.camera_create()
            server.viewport_attach_camera(self._viewport, self._camera)
        server.viewport_set_msaa_3d(self._viewport, msaa)
        server.viewport_set_size(self._viewport, *size)
        server.viewport_set_scenario(self._viewport, scenario)
        server.camera_set(self._camera, camera)
        return server.viewport_render(self._viewport)

    def free(self) -> None:
        for rid in filter(None, (self._viewport, self._camera, *self._skies.values())):
            self._server.free_rid(rid)

    def _create_sky(self, path: Path | None) -> RID:
        if path is None:
            return self._server.sky_create(studio_panorama(), label="studio")
        if not path.suffix and not os.path.exists(path):
            raise AssetError(f"No environment is named '{path}'. Pass \"studio\", a panorama's file, or None.")
        panorama = _panorama(path, _identity(path))
        try:
            return self._server.sky_create(panorama, label=path.name)
        except UsageError as error:
            raise AssetError(f"Cannot use '{path}' as an environment: {error}") from error


@functools.lru_cache(maxsize=1)
def _panorama(path: Path, identity: object) -> F32:
    """Skies go with their server's last scene. This spares a loop over models from reading the file for each."""
    return read_panorama(path)


forget_panoramas = _panorama.cache_clear


def _identity(path: Path) -> object:
    with suppress(OSError, ValueError):  # reading it will say what is wrong
        status = path.stat()
        return path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns
    return path
