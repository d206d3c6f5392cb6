"""Display servers that need no window system."""

from ...servers.display.registry import HEADLESS, PORTABLE_DRIVERS, Registry
from .headless import HeadlessDisplayServer


def register(registry: Registry, *, angle: bool) -> None:
    drivers = (*PORTABLE_DRIVERS, "opengl3_angle") if angle else PORTABLE_DRIVERS
    registry.register(HEADLESS, HeadlessDisplayServer, lambda: drivers)
