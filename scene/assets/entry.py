"""What the loader knows of one file."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import VitrailError
from .format import AssetFormat

if TYPE_CHECKING:
    from .asset import Asset
    from .request import LoadRequest


@dataclass(eq=False)
class Entry:
    """A file is read once, and again whenever it changes. Each read is a request, which holds its own dependencies."""

    key: Hashable
    path: Path
    format: AssetFormat
    options: Mapping[str, object]
    users: list["Asset"] = field(default_factory=list)
    pending: "LoadRequest | None" = None  # under way
    good: "LoadRequest | None" = None  # the one that `value` came from
    bad: "LoadRequest | None" = None  # a later one, that `error` came from
    value: object = None
    error: VitrailError | None = None
    reported: bool = False  # whether anyone has been told of the error

    @property
    def dependencies(self) -> Iterator["Entry"]:
        for request in filter(None, (self.pending, self.good, self.bad)):
            yield from (asset._entry for asset in request._dependencies if asset._ended is None)

    def reach(self) -> dict["Entry", "Entry | None"]:
        """This entry and all that it depends on, each with the one that it was reached from."""
        found: dict[Entry, Entry | None] = {self: None}
        queue = list(found)
        for entry in queue:
            for other in entry.dependencies:
                if other not in found:
                    found[other] = entry
                    queue.append(other)
        return found
