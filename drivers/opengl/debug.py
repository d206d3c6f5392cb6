"""OpenGL's errors, as exceptions and as log records."""

import logging
import threading
from typing import Any

from ...core.errors import DeviceError
from . import enums as GL
from .api import Functions, ffi, text

_log = logging.getLogger("vitrail.validation")

_MAX_FLAGS = 8  # a lost context may report its error for ever
_ERROR_NAMES = {
    GL.INVALID_ENUM: "GL_INVALID_ENUM",
    GL.INVALID_VALUE: "GL_INVALID_VALUE",
    GL.INVALID_OPERATION: "GL_INVALID_OPERATION",
    GL.INVALID_FRAMEBUFFER_OPERATION: "GL_INVALID_FRAMEBUFFER_OPERATION",
}


class _Inbox(threading.local):
    """Debug output is synchronous, so it arrives on the thread that is about to check for errors."""

    def __init__(self) -> None:
        self.messages: list[str] = []


_inbox = _Inbox()


@ffi.callback("void(__stdcall *)(unsigned, unsigned, unsigned, unsigned, int, char *, void *)")
def _on_message(source: int, kind: int, _id: int, _severity: int, _length: int, message: Any, _user: Any) -> None:
    # What the compiler has to say goes into a ShaderError.
    if kind in (GL.DEBUG_TYPE_ERROR, GL.DEBUG_TYPE_UNDEFINED_BEHAVIOR) and source != GL.DEBUG_SOURCE_SHADER_COMPILER:
        _inbox.messages.append(text(message))


def enable_debug_output(gl: Functions, *, es: bool) -> None:
    (gl.DebugMessageCallbackKHR if es else gl.DebugMessageCallback)(_on_message, ffi.NULL)
    gl.Enable(GL.DEBUG_OUTPUT)
    gl.Enable(GL.DEBUG_OUTPUT_SYNCHRONOUS)


def take_errors(gl: Functions, action: str) -> list[str]:
    """Raise if memory or the context was lost since the last call, and return any other errors."""
    codes: list[int] = []
    while len(codes) < _MAX_FLAGS and (code := gl.GetError()):
        codes.append(code)
    messages, _inbox.messages = _inbox.messages, []
    if GL.CONTEXT_LOST in codes:
        raise DeviceError(f"Could not {action}: the OpenGL device was lost. Close Vitrail and start it again.")
    if GL.OUT_OF_MEMORY in codes:
        raise DeviceError(f"Could not {action}: the device is out of memory. Free something, or use smaller sizes.")
    return messages or [_ERROR_NAMES.get(code, f"error {code:#x}") for code in codes]


def check(gl: Functions, action: str) -> None:
    """Like `take_errors`, but log the others, which are faults of ours."""
    for message in take_errors(gl, action):
        _log.error("OpenGL, trying to %s: %s", action, message)
