"""The display servers that come with Vitrail."""

import sys

from ..servers.display.registry import REGISTRY, Registry
from . import linuxbsd, macos, offscreen, windows


def register_builtin_servers(registry: Registry = REGISTRY, platform: str = sys.platform) -> None:
    """Register the servers of a platform, named as in `sys.platform`. No window library or driver is loaded."""
    {"win32": windows, "darwin": macos}.get(platform, linuxbsd).register(registry)
    offscreen.register(registry, angle=platform in ("win32", "darwin"))
