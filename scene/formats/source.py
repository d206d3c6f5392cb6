"""What a reader is handed: a file, and the rules for what it may refer to and allocate."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from ...core.arrays import Array
from ...core.errors import AssetError
from ..files import file_size, find_reference, read_file
from ..model import Image

MAX_DECODED_BYTES = 8 << 30

logger = logging.getLogger("vitrail")


class Observer(Protocol):
    """Follows a read in the background, as a `LoadRequest` does."""

    def watch(self, path: Path, /) -> object: ...
    def report(self, progress: float, /) -> None: ...


@dataclass(slots=True)
class Source:
    path: Path
    root: Path | None = None  # references must stay inside this folder
    strict: bool = False
    excused: Collection[str] = ()  # faults that pass even so
    observer: Observer | None = None
    faults: set[str] = field(default_factory=set)  # those that were tolerated
    decoded_bytes: int = 0

    def read(self, growth: int) -> bytes:
        """The file's content, if the arrays made from it, at `growth` times its size, are within the limit."""
        self.reserve(growth * file_size(self.path), "")
        return read_file(self.path)

    def find(self, reference: str, beside: Path | None = None, *, is_uri: bool = True) -> Path:
        """The file that this one, or the one at `beside`, refers to."""
        beside = beside or self.path
        try:
            path = find_reference(reference, beside, self.root, is_uri=is_uri)
        except AssetError:
            parts = [part for part in unquote(reference).replace("\\", "/").split("/") if part.strip(".")]
            if self.observer and parts and ":" not in reference:  # it may yet be saved there
                self.observer.watch(beside.parent.joinpath(*parts))
            raise
        if self.observer:
            self.observer.watch(path)
        return path

    def report(self, progress: float) -> None:
        """Say how much is done, from 0 to 1. A read that was cancelled ends here."""
        if self.observer:
            self.observer.report(progress)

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

    def tolerate(self, place: str, cause: str, outcome: str) -> None:
        """Warn of a fault that the model can be drawn with, unless loading is strict."""
        if self.strict and cause not in self.excused:
            raise self.error(place, cause)
        self.faults.add(cause)
        logger.warning("'%s': %s: %s %s", self.path, place, cause, outcome)

    def image(self, name: str, place: str, read: Callable[[], Array]) -> Image:
        """Run `read`, whose AssetError is tolerated."""
        try:
            pixels = read()
        except AssetError as error:
            self.tolerate(place, str(error), "As a colour it is drawn in magenta; any other map is left out.")
            return Image(name, None)
        self.reserve(pixels.nbytes, place)
        return Image(name, pixels)
