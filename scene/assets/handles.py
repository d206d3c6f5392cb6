"""What users of the loader hold and subclass."""

import copy
import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Generic, NoReturn, Self, TypeVar

from ...core.checks import POSITIVE, UNIT, as_number
from ...core.errors import AssetError, LoadCancelled, LoadTimeout, UsageError, VitrailError
from ...core.guard import refuse_pickling
from ..files import as_path
from .scheduler import Scheduler
from .state import Entry, LoadState, ReadJob, Reference

Data = TypeVar("Data")
Value = TypeVar("Value")

_READ_SHARE = 0.9  # of the progress; the rest is the main thread's part


class Asset:
    """One user's hold on a file's asset, until `free`, the end of a `with`, or the `Main`'s close."""

    def __init__(self, scheduler: Scheduler, reference: Reference) -> None:
        self._scheduler, self._reference, self._entry = scheduler, reference, reference.entry

    def __repr__(self) -> str:
        return f"Asset({str(self.path)!r}, {self._state})"

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    @property
    def path(self) -> Path:
        return self._entry.path

    @property
    def state(self) -> LoadState:
        """A reload leaves it `LOADED`, even one that fails."""
        if self._scheduler.is_underway(self._reference):
            self._scheduler.finish_reads()  # so that a loop of your own, without frames, sees it end
        return self._state

    @property
    def progress(self) -> float:
        """From 0 to 1, which it reaches only when loaded."""
        if self.state is LoadState.LOADED:
            return 1.0
        job = self._entry.pending or self._entry.bad
        return 0.0 if job is None else _READ_SHARE * job.progress

    @property
    def error(self) -> VitrailError | None:
        """Why the latest load or reload failed, if it did."""
        return self._entry.error

    @property
    def value(self) -> Any:
        """A model's `Scene`, or an image's texture RID. It raises as `wait_for_loaded` does, but never waits."""
        if (state := self.state) in (LoadState.QUEUED, LoadState.LOADING):
            raise UsageError(f"'{self.path}' is still {state}. Call wait_for_loaded, or use on_loaded.")
        return self.wait_for_loaded()

    def wait_for_loaded(self, timeout: float | None = None) -> Any:
        """Return the value. Or raise the load's own error, `LoadCancelled`, or after so many seconds `LoadTimeout`."""
        endless = timeout is None or (isinstance(timeout, float) and timeout == float("inf"))
        seconds = None if endless else as_number(timeout, "timeout", POSITIVE)
        with self._scheduler.settled(self._reference, seconds):
            state, value, error = self._state, self._entry.value, self._entry.error
            self._entry.reported |= state is LoadState.FAILED
        self._scheduler.deliver(self._reference)
        match state:
            case LoadState.LOADED:
                return value
            case LoadState.FAILED if error is not None:
                raise copy.copy(error) from error.__cause__  # each waiter gets a traceback of its own
            case LoadState.CANCELLED:
                raise LoadCancelled(f"Loading '{self.path}' was cancelled. Load it again.")
            case LoadState.FREED:
                raise UsageError(f"This handle to '{self.path}' has been freed. Load the file again.")
        raise LoadTimeout(
            f"'{self.path}' is still {state} after {timeout:g} s, and goes on. Wait longer, or cancel it."
        )

    def on_loaded(self, callback: Callable[[Any], object]) -> Self:
        """Have the main thread call this with the value: once it is loaded, and after each reload."""
        return self._listen(LoadState.LOADED, callback)

    def on_failed(self, callback: Callable[[VitrailError], object]) -> Self:
        """Have the main thread call this with the error of a load or reload, instead of logging it."""
        return self._listen(LoadState.FAILED, callback)

    def cancel(self) -> bool:
        """Give up a load that is under way, and tell whether it was. It goes on for any other user of the file."""
        return self._scheduler.release(self._reference, only_underway=True)

    def free(self) -> None:
        """Let go, or cancel. The value is freed with its last user. Calling it again does nothing."""
        self._scheduler.release(self._reference)

    @property
    def _state(self) -> LoadState:
        return self._scheduler.state_of(self._reference)

    def _listen(self, outcome: LoadState, callback: Callable[[Any], object]) -> Self:
        if not callable(callback):
            raise UsageError(f"The callback for '{self.path}' is {callback!r}. Pass a function of one argument.")
        self._scheduler.listen(self._reference, outcome, callback)
        return self


class LoadRequest:
    """What `AssetFormat.read` is handed. Once nobody wants the file, each of its calls raises `LoadCancelled`."""

    def __init__(self, registry: "FormatRegistry", job: ReadJob) -> None:
        self.path: Path = job.entry.path  # absolute
        self.previous: object = job.previous  # on a reload, the value so far; else None
        self._registry, self._job = registry, job

    def report(self, progress: float) -> None:
        """Say how much is done, from 0 to 1."""
        self._job.require_wanted()
        self._job.progress = max(self._job.progress, as_number(progress, "progress", UNIT))

    def watch(self, path: str | os.PathLike[str]) -> Path:
        """Name another file, before reading it, so that a change to it reloads this one. Returns its whole path.

        Here and in `load`, a relative path starts at this file's folder.
        """
        self._job.watch(whole := self.path.parent / as_path(path, "path"))
        return whole

    def load(self, path: str | os.PathLike[str], **options: object) -> Asset:
        """Start loading an asset that this one needs, and which then lives as long as this one does."""
        return self._registry.load(self.path.parent / as_path(path, "path"), options, self._job)


class AssetFormat(ABC, Generic[Data, Value]):
    """Subclass it for a kind of file of your own. `read` runs on a loader thread, and the rest on the main thread."""

    extensions: Collection[str] = ()  # such as ".level"

    @abstractmethod
    def read(self, request: LoadRequest, /) -> Data:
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


class FormatRegistry:
    """The formats by extension. It turns a path into an entry for the scheduler."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._formats: dict[str, AssetFormat] = {}

    def add(self, format: AssetFormat) -> None:
        extensions = format.extensions if isinstance(format, AssetFormat) else ()
        if not extensions or not all(isinstance(each, str) and each[1:] and each[0] == "." for each in extensions):
            raise UsageError(f"Cannot add {format!r}. Pass an AssetFormat whose extensions are like ('.level',).")
        self._formats |= {extension.lower(): format for extension in extensions}

    def load(self, path: Path, options: Mapping[str, object], holder: ReadJob | None = None) -> Asset:
        format = self._format_for(path, options)
        return self._acquire(
            (os.path.realpath(path), format, frozenset(options.items())), path, format, options, holder
        )

    def load_unshared(self, path: Path, format: AssetFormat | None, options: Mapping[str, object]) -> Asset:
        return self._acquire(object(), path, format or self._format_for(path, options), options, None)

    def _acquire(
        self, key: object, path: Path, format: AssetFormat, options: Mapping[str, object], holder: ReadJob | None
    ) -> Asset:
        entry = Entry(key, path, lambda job: format.read(LoadRequest(self, job), **options), format)
        return Asset(self._scheduler, self._scheduler.acquire(entry, holder))

    def _format_for(self, path: Path, options: Mapping[str, object]) -> AssetFormat:
        format = self._formats.get(path.suffix.lower())
        if format is None or "\0" in str(path):
            raise AssetError(
                f"Cannot load {str(path)!r}: it is no file of the kinds {', '.join(self._formats)}. "
                "Convert it, or teach the loader its kind with add_format."
            )
        try:
            inspect.signature(format.read).bind(None, **options)
            hash(tuple(options.values()))
        except TypeError as error:
            known = ", ".join(list(inspect.signature(format.read).parameters)[1:]) or "none"
            raise UsageError(f"Cannot load '{path}' with these options: {error}. Its kind takes: {known}.") from None
        return format
