"""What a create function is asked for."""

import logging
from collections.abc import Sequence
from dataclasses import field
from typing import TypeVar

from ...core.dataclass import dataclass
from ...core.errors import UsageError
from ...core.settings import ProjectSettings
from . import checks
from .enums import SCREEN_PRIMARY, VSyncMode, WindowFlags, WindowMode

T = TypeVar("T")

_log = logging.getLogger("vitrail")


@dataclass(frozen=True, slots=True, kw_only=True)
class DisplayRequest:
    """The rendering driver to start, and the window to open. It is checked when it is made."""

    rendering_driver: str = "vulkan"
    window_mode: WindowMode = WindowMode.WINDOWED
    vsync_mode: VSyncMode = VSyncMode.ENABLED
    flags: WindowFlags = WindowFlags.NONE
    position: tuple[int, int] | None = None  # on the desktop; None centres the window on `screen`
    size: tuple[int, int] = (1152, 648)  # in pixels
    screen: int = SCREEN_PRIMARY
    title: str = "Vitrail"
    gpu_validation: bool = False
    settings: ProjectSettings = field(default_factory=ProjectSettings, repr=False, compare=False)  # for a server's own

    def __post_init__(self) -> None:
        if not isinstance(self.screen, int) or self.screen < SCREEN_PRIMARY:
            raise UsageError(f"The screen cannot be {self.screen!r}. Pass its index, or -2 for the primary one.")
        checked = {
            "window_mode": checks.as_member(self.window_mode, WindowMode, "window mode"),
            "vsync_mode": checks.as_member(self.vsync_mode, VSyncMode, "v-sync mode"),
            "flags": checks.as_member(self.flags, WindowFlags, "window flags"),
            "position": None if self.position is None else checks.as_position(self.position),
            "size": checks.as_size(self.size),
            "title": checks.as_text(self.title, "window title"),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def choose_screen(self, screens: Sequence[T]) -> T:
        """The one of these that is asked for. If it is not connected: the first, with a warning."""
        if self.screen < len(screens):
            return screens[max(self.screen, 0)]
        _log.warning("There is no screen %d among %s. Using the primary one.", self.screen, list(range(len(screens))))
        return screens[0]
