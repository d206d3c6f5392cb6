"""What a reader is handed: a file, and the rules for what it may refer to and allocate."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...core.arrays import Array
from ...core.errors import AssetError
from ..model import Image

MAX_DECODED_BYTES = 8 << 30

logger = logging.getLogger("vitrail")


@dataclass(slots=True)
class Source:
    path: Path
    root: Path | None = None  # references must stay inside this folder
    strict: bool = False
    files: list[Path] = field(default_factory=list)  # a reader adds each other file that it reads
    decoded_bytes: int = 0

    def error(self, place: str, cause: str) -> AssetError:
        """The error for a fault at `place`, such as "line 7"; `cause` ends with the remedy."""
        return AssetError(
            f"Cannot load '{self.path}': {place}: {cause}" if place else f"Cannot load '{self.path}': {cause}"
        )

    def reserve(self, size: int, place: str) -> None:
        """Count bytes against the file's limit, before they are allocated."""
        self.require_room(size, place)
        self.decoded_bytes += size

    def require_room(self, size: int, place: str) -> None:
        if self.decoded_bytes + size > MAX_DECODED_BYTES:
            raise self.error(
                place,
                f"the file decodes to more than the limit of {MAX_DECODED_BYTES >> 30} GiB. Split or simplify it.",
            )

    def image(self, name: str, place: str, read: Callable[[], Array]) -> Image:
        """Run `read`. Unless loading is strict, its AssetError costs only a warning and a magenta texture."""
        try:
            pixels = read()
        except AssetError as error:
            if self.strict:
                raise self.error(place, str(error)) from error
            logger.warning("'%s': %s is drawn in magenta. %s", self.path, place, error)
            return Image(name, None)
        self.reserve(pixels.nbytes, place)
        return Image(name, pixels)
