"""How a kind of file becomes an asset."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from .request import LoadRequest

Data = TypeVar("Data")
Value = TypeVar("Value")


class AssetFormat(ABC, Generic[Data, Value]):
    """Subclass it for a kind of file of your own. `read` runs on a loader thread, and the rest on the main thread."""

    extensions: Collection[str] = ()  # such as ".level"

    @abstractmethod
    def read(self, request: "LoadRequest", /) -> Data:
        """Do the slow part, without calling a server. Any further keywords are the options that `load` takes."""

    def create(self, data: Data, /) -> Value:
        """Make the asset's value. Unless you say otherwise, it is the data itself."""
        return data  # pyright: ignore[reportReturnType]

    def update(self, value: Value, data: Data, /) -> Value:
        """Take the data of a reload, and return the value from now on. If this raises, `value` must be unharmed.

        It is best to change the value in place, since users may have kept it.
        """
        fresh = self.create(data)
        self.free(value)
        return fresh

    def free(self, value: Value, /) -> None:
        """The last user is gone."""
