"""Vitrail: a rendering server for Python."""

import os as _os

import lazy_loader as _lazy_loader

# In a checkout the source folders lie beside this one; a wheel has them inside it.
if not _os.path.isdir(_os.path.join(__path__[0], "core")):
    __path__.append(_os.path.dirname(__path__[0]))

from .core.imports import collector_paused as _collector_paused
from .core.version import VERSION as __version__  # noqa: F401

# The public names are listed in __init__.pyi, and each is imported at its first use.
_import_name, _, _listed = _lazy_loader.attach_stub(__name__, __file__)

# Left out of `__all__` and `dir`, so that `import *` and `help` work without the extras.
_NEED_AN_EXTRA = ("AssetView", "Editor", "GameView", "ImGuiLayer", "Panel", "QtView", "SceneView", "View")
__all__ = [name for name in _listed if name not in _NEED_AN_EXTRA]


def __getattr__(name: str) -> object:
    if name.endswith("DisplayServer"):  # their table starts with the built-in ones, before any of the program's
        from .platform import builtin  # noqa: F401
    with _collector_paused():
        value = globals()[name] = _import_name(name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_listed} - {*_NEED_AN_EXTRA})
