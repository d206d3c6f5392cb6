"""The panoramas that an `environment` can name, read and filtered once. Any thread may do that."""

import functools
import os
from dataclasses import field
from pathlib import Path
from weakref import WeakValueDictionary

from ...core.dataclass import dataclass
from ...core.errors import AssetError, UsageError
from ...servers.rendering.storage.environments import PreparedSky
from ..files import PathLike, as_path, file_stamp
from ..images import read_panorama
from .studio import studio_panorama

_held = WeakValueDictionary["Panorama", PreparedSky]()


@dataclass(frozen=True, slots=True)
class Panorama:
    """A file as it is now, or else the studio, for a device with this limit on a texture's side."""

    path: Path | None = field(compare=False)
    identity: object
    limit: int

    @staticmethod
    def named(environment: PathLike, limit: int) -> "Panorama":
        if isinstance(environment, str) and environment == "studio":
            return Panorama(None, None, limit)
        path = as_path(environment, "environment")
        return Panorama(path, (path.absolute(), file_stamp(path)), limit)

    @property
    def name(self) -> str:
        return "studio" if self.path is None else self.path.name

    def prepared(self) -> PreparedSky:
        """A file costs nothing while someone still holds the result of an earlier call."""
        if self.path is None:
            return PreparedSky(studio_panorama(), self.limit)
        sky = _held[self] = _held.get(self) or _prepare(self.path, self.identity, self.limit)
        return sky


# Skies go with their server's last scene. The cache spares a loop over models from preparing its one for each.
@functools.lru_cache(maxsize=1)
def _prepare(path: Path, identity: object, limit: int) -> PreparedSky:
    if not path.suffix and not os.path.exists(path):
        raise AssetError(f"No environment is named '{path}'. Pass \"studio\", a panorama's file, or None.")
    try:
        return PreparedSky(read_panorama(path), limit)
    except UsageError as error:
        raise AssetError(f"Cannot use '{path}' as an environment: {error}") from error


forget_panoramas = _prepare.cache_clear
