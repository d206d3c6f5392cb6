"""Undo and redo."""

import logging
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ..core.errors import VitrailError

T = TypeVar("T")

MOST_EDITS = 1000

log = logging.getLogger("vitrail")


class Edit(NamedTuple):
    label: str
    apply: Callable[[Any], object]
    before: object
    after: object


class History:
    """Changes with one label count as one edit until `seal`, so that a whole drag is undone at once."""

    def __init__(self) -> None:
        self.done: deque[Edit] = deque(maxlen=MOST_EDITS)
        self.undone: list[Edit] = []
        self._sealed = True

    def change(self, label: str, apply: Callable[[T], object], before: T, after: T) -> None:
        """Apply `after`. A value that is refused is reported, and leaves no edit."""
        if _applied(apply, after):
            merges = not self._sealed and self.done[-1].label == label
            self.done.append(Edit(label, apply, self.done.pop().before if merges else before, after))
            self.undone.clear()
            self._sealed = False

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


def _applied(apply: Callable[[T], object], value: T) -> bool:
    try:
        apply(value)
    except VitrailError as error:
        log.warning("%s", error)
        return False
    return True
