"""Windows on Microsoft Windows."""

from ..desktop.server import DesktopDisplayServer


class WindowsDisplayServer(DesktopDisplayServer):
    system = "win32"
    vulkan_remedy = "Install your GPU maker's current driver."
    opengl_remedy = (
        "Install your GPU maker's current driver; for opengl3_angle, put ANGLE's libEGL.dll and libGLESv2.dll "
        "beside python.exe."
    )
