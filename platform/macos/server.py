"""Windows on macOS."""

from ..desktop.server import DesktopDisplayServer


class MacOSDisplayServer(DesktopDisplayServer):
    system = "cocoa"
    vulkan_remedy = "Install the Vulkan SDK, which brings MoltenVK, with its system-wide option."
    opengl_remedy = "Use opengl3; opengl3_angle needs ANGLE's libEGL.dylib and libGLESv2.dylib in DYLD_LIBRARY_PATH."
