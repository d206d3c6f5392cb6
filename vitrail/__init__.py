"""Vitrail: a rendering server for Python."""

import importlib as _importlib
import os as _os
import typing as _typing

# In a checkout the source folders lie beside this one; a wheel has them inside it.
if not _os.path.isdir(_os.path.join(__path__[0], "core")):
    __path__.append(_os.path.dirname(__path__[0]))

from vitrail.app.main import Main
from vitrail.app.render import render
from vitrail.app.startup import Attempt, Startup
from vitrail.core.camera import Camera
from vitrail.core.camera_poses import CameraPoses
from vitrail.core.clocks import Timestep
from vitrail.core.errors import (
    AssetError,
    DeviceError,
    DisplayError,
    LoadCancelled,
    LoadTimeout,
    SettingsError,
    ShaderError,
    StartupError,
    UsageError,
    VitrailError,
)
from vitrail.core.frame import Frame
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
    InputEventScreenDrag,
    InputEventScreenTouch,
    TextEntered,
    WindowEvent,
    WindowMoved,
    WindowNotification,
    WindowRescaled,
    WindowResized,
)
from vitrail.core.rid import RID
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
from vitrail.servers.rendering.device.resources import Sampler
from vitrail.servers.rendering.materials.parameters import TextureMap
from vitrail.servers.rendering.read_back import PendingFrame
from vitrail.servers.rendering.server import RenderingInfo, RenderingServer
from vitrail.servers.rendering.storage.geometry import BlendShape

# These are imported at their first use: they need an extra, or would slow down every program's start.
_ON_DEMAND = {
    "Asset": "scene.assets.asset",
    "AssetFormat": "scene.assets.format",
    "AssetLoader": "scene.assets.loader",
    "BatchReport": "app.batch.job",
    "CameraController": "editor.camera_controller",
    "Controls": "editor.camera_controller",
    "DebugDisplay": "editor.passes.debug_display",
    "Grid": "editor.passes.grid",
    "LoadRequest": "scene.assets.request",
    "LoadState": "scene.assets.asset",
    "PassContext": "servers.rendering.passes.added",
    "ViewportPass": "servers.rendering.passes.added",
    "render_batch": "app.batch.job",
}

if _typing.TYPE_CHECKING:
    from vitrail.app.batch.job import BatchReport, render_batch
    from vitrail.editor.camera_controller import CameraController, Controls
    from vitrail.editor.passes.debug_display import DebugDisplay
    from vitrail.editor.passes.grid import Grid
    from vitrail.scene.assets.asset import Asset, LoadState
    from vitrail.scene.assets.format import AssetFormat
    from vitrail.scene.assets.loader import AssetLoader
    from vitrail.scene.assets.request import LoadRequest
    from vitrail.servers.rendering.passes.added import PassContext, ViewportPass
else:

    def __getattr__(name: str) -> object:
        if name not in _ON_DEMAND:
            raise AttributeError(f"module 'vitrail' has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module(f"vitrail.{_ON_DEMAND[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_ON_DEMAND})


__all__ = [
    "RID",
    "Asset",
    "AssetError",
    "AssetFormat",
    "AssetLoader",
    "Attempt",
    "BatchReport",
    "BitmapDisplayServer",
    "BlendShape",
    "Camera",
    "CameraController",
    "CameraPoses",
    "Controls",
    "CursorShape",
    "DebugDisplay",
    "DeviceError",
    "DisplayError",
    "DisplayRequest",
    "DisplayServer",
    "DisplayWindow",
    "Event",
    "Feature",
    "FilesDropped",
    "Frame",
    "Grid",
    "HandleType",
    "InputEvent",
    "InputEventKey",
    "InputEventMouse",
    "InputEventMouseButton",
    "InputEventMouseMotion",
    "InputEventMouseWheel",
    "InputEventScreenDrag",
    "InputEventScreenTouch",
    "Key",
    "Layer",
    "LoadCancelled",
    "LoadRequest",
    "LoadState",
    "LoadTimeout",
    "Main",
    "Modifiers",
    "MouseButton",
    "MouseMode",
    "PassContext",
    "PendingFrame",
    "ProjectSettings",
    "RenderingInfo",
    "RenderingServer",
    "Sampler",
    "Screen",
    "SettingsError",
    "ShaderError",
    "Startup",
    "StartupError",
    "TextEntered",
    "TextureMap",
    "Timestep",
    "UsageError",
    "VSyncMode",
    "ViewportPass",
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
    "render_batch",
]
