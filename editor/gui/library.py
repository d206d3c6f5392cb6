"""The one place that imports imgui-bundle, which is an extra."""

import os
from pathlib import Path

from ...core.extras import import_extra

# Importing it points this variable at its own GLFW, which our windows and any child process would then load.
_users_glfw = os.environ.get("PYGLFW_LIBRARY")
_bundle = import_extra("imgui_bundle", extra="editor", purpose="The editor, with its panels and views,")
if _users_glfw is None:
    os.environ.pop("PYGLFW_LIBRARY", None)

from imgui_bundle import imgui, imguizmo  # noqa: E402  # pyright: ignore[reportMissingModuleSource]
from imgui_bundle.immapp import icons_fontawesome_6 as icons  # noqa: E402

__all__ = ["FONTS", "icons", "imgui", "imguizmo"]

FONTS = Path(_bundle.__path__[0], "assets", "fonts")
