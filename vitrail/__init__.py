"""Vitrail: a rendering server for Python."""

import os as _os

# In a checkout the source folders lie beside this one; a wheel has them inside it.
if not _os.path.isdir(_os.path.join(__path__[0], "core")):
    __path__.append(_os.path.dirname(__path__[0]))

from vitrail.app.main import Main
from vitrail.app.render import render
from vitrail.app.startup import Attempt, Startup
from vitrail.core.camera import Camera
from vitrail.core.clocks import Timestep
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
from vitrail.core.input_codes import Key, Modifiers, MouseButton
from vitrail.core.input_events import (
    Event,
    FilesDropped,
    InputEvent,
    InputEventKey,
    InputEventMouse,
    InputEventMouseButton,
    InputEventMouseMotion,
    InputEventMouseWheel,
    TextEntered,
    WindowEvent,
    WindowMoved,
    WindowNotification,
    WindowRescaled,
    WindowResized,
)
from vitrail.core.settings import ProjectSettings
from vitrail.platform.contexts import load_rendering_driver
from vitrail.platform.offscreen.bitmap import BitmapDisplayServer
from vitrail.scene.layers import Layer
from vitrail.servers.display.display_server import DisplayServer
from vitrail.servers.display.enums import (
    CursorShape,
    Feature,
    HandleType,
    MouseMode,
    VSyncMode,
    WindowFlags,
    WindowMode,
)
from vitrail.servers.display.request import DisplayRequest
from vitrail.servers.display.window import DisplayWindow, Screen

__all__ = [
    "AssetError",
    "Attempt",
    "BitmapDisplayServer",
    "Camera",
    "CursorShape",
    "DeviceError",
    "DisplayError",
    "DisplayRequest",
    "DisplayServer",
    "DisplayWindow",
    "Event",
    "Feature",
    "FilesDropped",
    "HandleType",
    "InputEvent",
    "InputEventKey",
    "InputEventMouse",
    "InputEventMouseButton",
    "InputEventMouseMotion",
    "InputEventMouseWheel",
    "Key",
    "Layer",
    "Main",
    "Modifiers",
    "MouseButton",
    "MouseMode",
    "ProjectSettings",
    "Screen",
    "SettingsError",
    "ShaderError",
    "Startup",
    "StartupError",
    "TextEntered",
    "Timestep",
    "UsageError",
    "VSyncMode",
    "VitrailError",
    "WindowEvent",
    "WindowFlags",
    "WindowMode",
    "WindowMoved",
    "WindowNotification",
    "WindowRescaled",
    "WindowResized",
    "load_rendering_driver",
    "render",
]
