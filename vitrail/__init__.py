"""Vitrail: a rendering server for Python."""

import os as _os

# In a checkout the source folders lie beside this one; a wheel has them inside it.
if not _os.path.isdir(_os.path.join(__path__[0], "core")):
    __path__.append(_os.path.dirname(__path__[0]))

from vitrail.core.errors import (
    AssetError,
    DeviceError,
    DisplayError,
    SettingsError,
    ShaderError,
    StartupError,
    UsageError,
    VitrailError,
)
from vitrail.core.settings import ProjectSettings

__all__ = [
    "AssetError",
    "DeviceError",
    "DisplayError",
    "ProjectSettings",
    "SettingsError",
    "ShaderError",
    "StartupError",
    "UsageError",
    "VitrailError",
]
