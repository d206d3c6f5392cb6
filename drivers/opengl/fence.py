"""Fences: points in a context's commands that others can wait for."""

from ...core.errors import DeviceError
from . import enums as GL
from .api import Functions

TIMEOUT_SECONDS = 120  # a software renderer may honestly spend many on one frame


class Fence:
    def __init__(self, gl: Functions) -> None:
        self._gl = gl
        self._sync = gl.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
        gl.Flush()  # a fence that is still queued in its own context never signals

    def is_reached(self) -> bool:
        """A lost device counts, since `wait` reports it at once."""
        return self._gl.ClientWaitSync(self._sync, 0, 0) != GL.TIMEOUT_EXPIRED

    def wait(self) -> None:
        """Block this thread until the commands before the fence are done."""
        status = self._gl.ClientWaitSync(self._sync, 0, TIMEOUT_SECONDS * 10**9)
        if status not in (GL.ALREADY_SIGNALED, GL.CONDITION_SATISFIED):
            cause = f"did not answer for {TIMEOUT_SECONDS} s" if status == GL.TIMEOUT_EXPIRED else "was lost"
            raise DeviceError(f"The OpenGL device {cause}. Close Vitrail and start it again.")

    def wait_on_device(self) -> None:
        """Hold back the current context's later commands instead."""
        self._gl.WaitSync(self._sync, 0, GL.TIMEOUT_IGNORED)

    def delete(self) -> None:
        self._gl.DeleteSync(self._sync)
