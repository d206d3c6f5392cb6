"""The table of display servers that start-up chooses from, and the plug-ins that installed packages offer."""

import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import TYPE_CHECKING

from ...core.dataclass import dataclass
from ...core.errors import DisplayError, UsageError, VitrailError
from .request import DisplayRequest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .display_server import DisplayServer

MAX_SERVERS = 64
HEADLESS = "headless"
ENTRY_POINT_GROUP = "vitrail.display_servers"
PORTABLE_DRIVERS = ("vulkan", "opengl3", "opengl3_es")

CreateFunction = Callable[[DisplayRequest], "DisplayServer"]
DriversFunction = Callable[[], Sequence[str]]

# What to undo if the running create function fails. One that raises hands back no server that could be closed.
ATTEMPT: ContextVar[ExitStack | None] = ContextVar("attempt", default=None)


@dataclass(frozen=True, slots=True)
class Entry:
    """A display server that can be made. Whatever its author's functions raise comes out as a `VitrailError`."""

    name: str
    create_function: CreateFunction
    get_drivers: DriversFunction
    explicit_only: bool = False

    def drivers(self) -> tuple[str, ...]:
        with self._blamed("list its rendering drivers"):
            drivers = tuple(given := self.get_drivers())
            if isinstance(given, str) or not all(isinstance(driver, str) for driver in drivers):
                raise TypeError(f"expected a list of names, got {given!r}")
            return drivers

    def create(self, request: DisplayRequest) -> "DisplayServer":
        from .display_server import DisplayServer

        with self._blamed("start"), ExitStack() as undo:
            outer = ATTEMPT.set(undo)
            try:
                server = self.create_function(request)
            finally:
                ATTEMPT.reset(outer)
            if not isinstance(server, DisplayServer):
                raise TypeError(f"its create function returned {server!r}, not a DisplayServer")
            if not hasattr(server, "rendering_context"):
                raise TypeError(f"{type(server).__name__}.__init__ does not call super().__init__(request)")
            undo.pop_all()
        server.name = self.name
        return server

    @contextmanager
    def _blamed(self, action: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            # Our errors speak for themselves, but for a misuse of our calls by the server's author.
            if isinstance(error, VitrailError) and not (type(error) is UsageError and _authors_line(error)):
                raise
            raise self.failure(action, error) from error

    def failure(self, action: str, error: BaseException) -> DisplayError:
        """The error for an exception in the server's own code."""
        return DisplayError(
            f"The display server {self.name!r} failed to {action}: {_authors_line(error)}{type(error).__name__}: "
            f"{str(error).removesuffix('.')}. Repair it, or choose another with --display-driver."
        )


def _authors_line(error: BaseException) -> str:
    """The file and line of the deepest frame in the package that we called, rather than in a library that it called."""
    ours, lines = {"vitrail", *sys.stdlib_module_names}, {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        if (package := frame.f_globals.get("__name__", "").partition(".")[0]) not in ours:
            lines[package] = f"{frame.f_code.co_filename}:{line}: "
    return next(iter(lines.values()), "")


class Registry:
    """Entries stay in the order of registration, but for `headless`, which is always last and has a place kept."""

    def __init__(self) -> None:
        self.entries: tuple[Entry, ...] = ()

    def register(
        self, name: str, create: CreateFunction, get_drivers: DriversFunction, explicit_only: bool = False
    ) -> None:
        refusal = f"Cannot register the display server {name!r}"
        if not isinstance(name, str) or name.split() != [name] or name == "default":
            raise UsageError(f"{refusal}: a name is one word, other than 'default'.")
        if not callable(create) or not callable(get_drivers):
            raise UsageError(f"{refusal}: pass a function that makes it, and a function that lists its drivers.")
        if not isinstance(explicit_only, Integral):
            raise UsageError(f"{refusal}: explicit_only is {explicit_only!r}. Pass True or False.")
        if name in self.names():
            raise UsageError(f"{refusal}: that name is taken. Choose another, or unregister that server first.")
        if len({*self.names(), name, HEADLESS}) > MAX_SERVERS:
            raise UsageError(f"{refusal}: the table is full, at {MAX_SERVERS} entries. Unregister one first.")
        entry = Entry(name, create, get_drivers, bool(explicit_only) or name == HEADLESS)
        self.entries = tuple(sorted((*self.entries, entry), key=lambda entry: entry.name == HEADLESS))

    def unregister(self, name: str) -> None:
        if not isinstance(name, str) or name == HEADLESS or name not in self.names():
            others = ", ".join(other for other in self.names() if other != HEADLESS) or "none"
            raise UsageError(f"Cannot unregister the display server {name!r}. Those that can be: {others}.")
        self.entries = tuple(entry for entry in self.entries if entry.name != name)

    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    def at(self, index: int) -> Entry:
        if not isinstance(index, Integral) or index not in range(len(self.entries)):
            raise UsageError(f"There is no display server {index!r}. Pass an index below {len(self.entries)}.")
        return self.entries[int(index)]

    def find(self, name: str) -> Entry | None:
        """The server of this name. Installed packages are searched only if none is registered."""
        registered = next((entry for entry in self.entries if entry.name == name), None)
        return registered or next((entry for entry in self.plugins() if entry.name == name), None)

    def plugins(self) -> list[Entry]:
        """The servers of installed packages, not imported yet. Each starts only when it is named."""
        from importlib.metadata import entry_points

        return [_plugin(point) for point in entry_points(group=ENTRY_POINT_GROUP) if point.name not in self.names()]


def _plugin(point: "EntryPoint") -> Entry:
    def get_drivers() -> Sequence[str]:
        try:
            return point.load().get_rendering_drivers()
        except (Exception, SystemExit):
            # Either a plain function, or a broken plug-in, whose attempt will then fail with the cause.
            return PORTABLE_DRIVERS

    return Entry(point.name, lambda request: point.load()(request), get_drivers, explicit_only=True)


REGISTRY = Registry()
