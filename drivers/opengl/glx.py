"""Steps around a GLX context: a thread cannot have one of those and an EGL context current at once."""

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

from .api import ffi, function_at


def suspend() -> Callable[[], object] | None:
    """Release this thread's GLX context, if it has one, and return the function that brings it back."""
    if sys.platform == "win32":
        return None
    try:
        library = ctypes.CDLL("libGLX.so.0", os.RTLD_NOLOAD)
    except OSError:
        return None

    def function(name: str, signature: str) -> Any:
        return function_at(ctypes.cast(library[name], ctypes.c_void_p).value or 0, signature)

    context = function("glXGetCurrentContext", "void *(void)")()
    if not context:
        return None
    display = function("glXGetCurrentDisplay", "void *(void)")()
    draw = function("glXGetCurrentDrawable", "unsigned long(void)")()
    read = function("glXGetCurrentReadDrawable", "unsigned long(void)")()
    make_current = function("glXMakeContextCurrent", "int(void *, unsigned long, unsigned long, void *)")
    make_current(display, 0, 0, ffi.NULL)
    return lambda: make_current(display, draw, read, context)
