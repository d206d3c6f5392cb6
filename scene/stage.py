"""What the scenes of one server share: skies, and the viewport that takes their pictures."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..core.arrays import F32, Array
from ..core.camera import Camera
from ..core.camera_poses import CameraPoses
from ..core.errors import AssetError, UsageError
from ..core.frame import Frame, as_picture_size
from ..core.rid import RID
from ..servers.rendering.server import RenderingServer
from .files import PathLike, as_path, file_stamp
from .images import read_panorama
from .studio import studio_panorama

DEFAULT_SIZE = (640, 480)
MAX_IDLE_SKIES = 8


def picture_size(size: object, cameras: object) -> tuple[int, int]:
    if size is not None:
        return as_picture_size(size)
    lens = cameras.lens if isinstance(cameras, CameraPoses) else cameras
    lenses = lens if isinstance(lens, list | tuple) else [lens]
    own = sorted({lens.size for lens in lenses if isinstance(lens, Camera) and lens.size})
    if len(own) > 1:
        raise UsageError(
            f"The cameras are calibrated for different sizes, such as {own[0]} and {own[1]}. "
            "Render each size by itself, or pass a size to scale them all to."
        )
    return as_picture_size(own[0] if own else DEFAULT_SIZE)


class Stage:
    def __init__(self, server: RenderingServer) -> None:
        self._server = server
        self._skies: dict[object, RID] = {}  # the most recently used last
        self._viewport: RID | None = None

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

    def draw(
        self,
        scenario: RID,
        cameras: Camera | Sequence[Camera],
        size: tuple[int, int],
        msaa: int,
        outputs: Sequence[str],
        out: Mapping[str, Array] | None,
    ) -> Frame:
        server = self._server
        self._viewport = viewport = self._viewport or server.viewport_create()
        server.viewport_set_msaa_3d(viewport, msaa)
        server.viewport_set_scenario(viewport, scenario)
        return server.viewport_render(viewport, cameras, size=size, outputs=outputs, out=out)

    def free(self) -> None:
        for rid in filter(None, (self._viewport, *self._skies.values())):
            self._server.free_rid(rid)

    def _create_sky(self, path: Path | None) -> RID:
        if path is None:
            return self._server.sky_create(studio_panorama(), label="studio")
        if not path.suffix and not os.path.exists(path):
            raise AssetError(f"No environment is named '{path}'. Pass \"studio\", a panorama's file, or None.")
        panorama = kept_panorama(path)
        try:
            return self._server.sky_create(panorama, label=path.name)
        except UsageError as error:
            raise AssetError(f"Cannot use '{path}' as an environment: {error}") from error


def kept_panorama(path: Path) -> F32:
    """Any thread may call it, to spare the next sky the reading."""
    return _panorama(path, _identity(path))


@functools.lru_cache(maxsize=1)
def _panorama(path: Path, identity: object) -> F32:
    """Skies go with their server's last scene. This spares a loop over models from reading the file for each."""
    return read_panorama(path)


forget_panoramas = _panorama.cache_clear


def _identity(path: Path) -> object:
    return path.absolute(), file_stamp(path)
