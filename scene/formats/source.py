"""What a reader is handed: a file, and the rules for what it may refer to and allocate."""

import copy
import logging
from collections.abc import Callable, Collection
from dataclasses import field
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from ...core.arrays import Array
from ...core.dataclass import dataclass
from ...core.errors import AssetError
from ..files import file_size, read_file
from ..model import Image
from ..references import DEFAULT_ROOTS, Found, Resolver, Roots

MAX_DECODED_BYTES = 8 << 30
DAMAGED = "The file is damaged: export or download it again."  # for bytes that were lost, not for an exporter's habits
_CUT = "cut short"

logger = logging.getLogger("vitrail")


class Observer(Protocol):
    """Follows a read in the background, as a `LoadRequest` does."""

    def watch(self, path: Path, /) -> object: ...
    def report(self, progress: float, /) -> None: ...


@dataclass(slots=True)
class Source:
    """A model file being read. Its references, allocations, warnings and errors all go through it."""

    path: Path
    roots: Roots = DEFAULT_ROOTS
    strict: bool = False
    earlier_faults: Collection[str] | None = None  # on a reload, where a new fault may be a file caught half written
    observer: Observer | None = None
    faults: set[str] = field(default_factory=set)  # those that were tolerated
    decoded_bytes: int = 0
    warned: set[str] = field(default_factory=set, init=False)
    _resolver: Resolver = field(init=False)

    def __post_init__(self) -> None:
        self._resolver = Resolver(self.path, self.roots)

    def part(self, path: Path) -> "Source":
        """For a model file that this one holds. It may read what this one may, and counts its own bytes."""
        part = copy.copy(self)
        part.path, part.decoded_bytes, part.warned = path, 0, set()
        return part

    def read(self, growth: int) -> bytes:
        """The file's content, if the arrays made from it, at `growth` times its size, are within the limit."""
        self.reserve(growth * file_size(self.path), "")
        return read_file(self.path)

    def find(self, reference: str, beside: Path | None = None, *, is_uri: bool = True) -> Path:
        """The file that this one, or the one at `beside`, refers to."""
        beside = beside or self.path
        try:
            path, match = self.locate(reference, beside, is_uri)
        except AssetError:
            self._watch_missing(reference, beside)
            raise
        if self.observer:
            self.observer.watch(path)
        if match == "relocated":
            self.warn("", f"{reference!r} is not among the model's files, so its own {path.name!r} is used instead.")
        elif match == "namesake":
            self._watch_missing(reference, beside)
            cause = (
                f"Cannot find the file {reference!r}, and the {path.name!r} in another folder may be a different one. "
                "Move it, or correct the reference."
            )
            if self.strict or self._is_new(cause):
                raise AssetError(cause)
            self.tolerate("", cause, "It is used meanwhile.")
        return path

    def locate(self, reference: str, beside: Path, is_uri: bool) -> Found:
        """The part of `find` that looks at the disk, which a reader in another process leaves to its parent."""
        return self._resolver.find(reference, beside, is_uri=is_uri)

    def _watch_missing(self, reference: str, beside: Path) -> None:
        parts = [part for part in unquote(reference).replace("\\", "/").split("/") if part.strip(".")]
        if self.observer and parts and ":" not in reference:  # it may yet be saved there
            self.observer.watch(beside.parent.joinpath(*parts))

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
        if self.strict or self._is_new(cause):
            raise self.error(place, cause)
        self.faults.add(cause)
        self.warn(place, f"{cause} {outcome}")

    def warn(self, place: str, text: str) -> None:
        """Tell, once, of something that is no reason to refuse the file even if loading is strict."""
        message = f"{place}: {text}" if place else text
        if message not in self.warned:
            self.warned.add(message)
            logger.warning("'%s': %s", self.path, message)

    def suspect_cut(self, place: str, sign: str) -> None:
        """Warn of what some programs always write, but which is also how a file ends that is not whole."""
        if self._is_new(_CUT):
            raise self.error(place, f"{sign}, as if it were half written. Save it again.")
        self.faults.add(_CUT)
        self.warn(place, f"{sign}. If it was cut short, a part of the model is missing.")

    def _is_new(self, fault: str) -> bool:
        return self.earlier_faults is not None and fault not in self.earlier_faults

    def image(self, name: str, place: str, read: Callable[[], Array]) -> Image:
        """Run `read`, whose AssetError is tolerated."""
        try:
            pixels = read()
        except AssetError as error:
            self.tolerate(place, str(error), "As a colour it is drawn in magenta; any other map is left out.")
            return Image(name, None)
        self.reserve(pixels.nbytes, place)
        return Image(name, pixels)
