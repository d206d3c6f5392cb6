"""Undo and redo."""

import logging
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from ..core.dataclass import dataclass
from ..core.errors import VitrailError

T = TypeVar("T")

MOST_EDITS = 1000

log = logging.getLogger("vitrail")


@dataclass(frozen=True, slots=True, eq=False)
class Edit:
    """One step of the history."""

    label: str
    apply: Callable[[Any], object]
    before: object
    after: object
    for_file: bool  # whether a file holds what it changes, as it does not the sky


class History:
    """Changes with one label count as one edit until `seal`, so that a whole drag is undone at once."""

    def __init__(self) -> None:
        self.done: deque[Edit] = deque()
        self.undone: list[Edit] = []
        self._sealed = True
        self._forgotten: Edit | None = None  # the latest for the file that can no longer be undone
        self._on_disk: Edit | None = None

    @property
    def unsaved(self) -> bool:
        return self._latest_for_file() is not self._on_disk

    def mark_saved(self) -> None:
        self.seal()
        self._on_disk = self._latest_for_file()

    def change(self, label: str, apply: Callable[[T], object], before: T, after: T, *, for_file: bool = True) -> None:
        """Apply `after`. A value that is refused is reported, and leaves no edit."""
        if _applied(apply, after):
            merges = not self._sealed and self.done[-1].label == label
            self.done.append(Edit(label, apply, self.done.pop().before if merges else before, after, for_file))
            self.undone.clear()
            self._sealed = False
            if len(self.done) > MOST_EDITS and (oldest := self.done.popleft()).for_file:
                self._forgotten = oldest

    def seal(self) -> None:
        self._sealed = True

    def undo(self) -> None:
        self.seal()
        if self.done and _applied((edit := self.done.pop()).apply, edit.before):
            self.undone.append(edit)

    def redo(self) -> None:
        self.seal()
        if self.undone and _applied((edit := self.undone.pop()).apply, edit.after):
            self.done.append(edit)

    def _latest_for_file(self) -> Edit | None:
        return next((edit for edit in reversed(self.done) if edit.for_file), self._forgotten)


def _applied(apply: Callable[[T], object], value: T) -> bool:
    try:
        apply(value)
    except VitrailError as error:
        log.warning("%s", error)
        return False
    return True
