"""The contexts that the operating system provides. OpenGL may be called only inside `with native:`."""

from abc import ABC, abstractmethod

from ...servers.rendering.device.window_system import OpenGLWindowSystem
from .. import fork
from .api import Functions

MAIN_WINDOW = 0


class NativeContext(ABC):
    gl: Functions

    @abstractmethod
    def __enter__(self) -> Functions:
        """Make the context current on this thread."""

    @abstractmethod
    def __exit__(self, *exception: object) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class WindowContext(NativeContext):
    """The main window's context. It stays current between calls, since its device keeps to one thread."""

    def __init__(self, window_system: OpenGLWindowSystem) -> None:
        fork.driver_started("window system")
        self._window_system = window_system
        self.gl = Functions(window_system.gl_get_proc_address)

    def __enter__(self) -> Functions:
        fork.check()
        self._window_system.gl_make_current(MAIN_WINDOW)
        return self.gl

    def __exit__(self, *exception: object) -> None:
        pass

    def close(self) -> None:
        self._window_system.gl_make_current(None)
