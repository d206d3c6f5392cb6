"""Keeps calls that change state whole: threads take turns at them, and Ctrl-C waits until they return."""

import _signal  # pyright: ignore[reportMissingImports] - `signal` converts to enums, which costs more than many calls
import functools
import os
import threading
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar

from .errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")
Self = TypeVar("Self")

_SIGINT: int = _signal.SIGINT


class _Deferral:
    """Stands in for the handler of Ctrl-C. Only the main thread sets handlers and runs them, so one is enough."""

    def __init__(self) -> None:
        self.thread = threading.main_thread().ident
        self.handler: Callable[[int, FrameType | None], object] = _signal.default_int_handler
        self.held = self.is_in_call = False
        self.afterwards: Callable[[], None] | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.held = not self.held
        if not self.held:
            self.handler(number, frame)

    def end_in_child(self) -> None:
        """A child that was forked during a call never reaches its end."""
        self.thread, self.held = threading.get_ident(), False
        self.is_in_call, self.afterwards = False, None
        if _signal.getsignal(_SIGINT) is self:
            _signal.signal(_SIGINT, self.handler)


_deferral = _Deferral()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_deferral.end_in_child)


def uninterrupted(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a function, and hold one Ctrl-C back until it ends. A second one acts at once, for a call that hangs."""
    if _deferral.is_in_call or threading.get_ident() != _deferral.thread:
        return function(*args, **kwargs)
    handler = _signal.getsignal(_SIGINT)
    is_handled = callable(handler) and handler is not _deferral  # a shell's background jobs ignore it
    try:
        _deferral.is_in_call = True
        if is_handled:
            _deferral.handler, _deferral.held = handler, False
            _signal.signal(_SIGINT, _deferral)
        return function(*args, **kwargs)
    finally:
        _deferral.is_in_call = False
        if is_handled and (set_meanwhile := _signal.signal(_SIGINT, handler)) is not _deferral:
            _signal.signal(_SIGINT, set_meanwhile)
        if afterwards := _deferral.afterwards:
            _deferral.afterwards = None
            afterwards()
        if is_handled and _deferral.held:
            _deferral.held = False
            handler(_SIGINT, None)


def allow_interrupt() -> None:
    """Act now on a signal that is held back. A long call does this wherever it can stop with its state whole."""
    if threading.get_ident() != _deferral.thread:
        return
    if afterwards := _deferral.afterwards:
        _deferral.afterwards = None
        afterwards()
    if _deferral.held:
        _deferral.held = False
        _deferral.handler(_SIGINT, None)


def run_after_call(action: Callable[[], None]) -> None:
    """For the handlers of other signals: run `action` now, or when the `uninterrupted` call that is under way ends."""
    if _deferral.is_in_call:
        _deferral.afterwards = action
    else:
        action()


class Guard:
    """Shared by a server and all that draws with it."""

    def __init__(self) -> None:
        self.holder: int | None = None  # the thread that is inside a call
        self.only_thread: int | None = None  # for a device that cannot serve others
        self.owner: object = None  # what closes the server when it is dropped; whoever can still call keeps it alive
        self._lock = threading.RLock()
        self._refusal = ""

    def call(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function while no other thread is inside a call."""
        thread = threading.get_ident()
        if self.only_thread not in (None, thread):
            raise UsageError(
                "This Main draws into a window with OpenGL, which only the thread that made it can do. "
                "Call from that thread, or start with --render-thread separate."
            )
        with self._lock:
            if self._refusal:
                raise UsageError(self._refusal)
            outer, self.holder = self.holder, thread
            try:
                return function(*args, **kwargs)
            finally:
                self.holder = outer

    def call_back(self, refusal: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a user's function in the middle of a call. Any call that it makes is refused with this message."""
        outer, self.holder, self._refusal = self.holder, None, refusal
        try:
            return function(*args, **kwargs)
        finally:
            self.holder, self._refusal = outer, ""


def guarded(method: Callable[Concatenate[Self, P], T]) -> Callable[Concatenate[Self, P], T]:
    """Make a method take its turn at `self._guard`, uninterrupted. Within another such call, it costs little."""

    @functools.wraps(method)
    def in_turn(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        guard: Guard = self._guard
        if guard.holder == threading.get_ident():
            return method(self, *args, **kwargs)
        return uninterrupted(guard.call, method, self, *args, **kwargs)

    return in_turn


class Guarded:
    """Every public method of a subclass is `guarded`."""

    _guard: Guard

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType) and not name.startswith("_"):
                setattr(cls, name, guarded(member))

    def __reduce__(self) -> NoReturn:
        refuse_pickling()


def refuse_pickling() -> NoReturn:
    raise UsageError(
        "Cannot pickle a Main, a Scene or a part of one: they belong to this process and its device. Send a worker "
        "the model's path, and let it call Main.setup and load_scene on first use: in a data loader, in __getitem__."
    )


def guard_of(owner: Guarded) -> Guard:
    return owner._guard
