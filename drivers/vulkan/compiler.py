"""GLSL to SPIR-V, by glslang: the library that is installed with Vitrail, or else the program on PATH."""

import contextlib
import ctypes
import functools
import logging
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Literal

from ...core.disk_cache import cached_here, installed_folders, key_of, prebuilt
from ...core.errors import DeviceError, ShaderError

log = logging.getLogger("vitrail")

Stage = Literal["vertex", "fragment", "compute"]
_Compiler = Callable[[bytes, Stage], tuple[bytes | None, bytes]]  # gives the SPIR-V if it worked, and a log

_SPIRV_VERSION = 1, 5  # the newest that Vulkan 1.2 takes
_PROGRAM_TIME_LIMIT = 60  # seconds
_SLANG_STAGES = {"vertex": 1, "fragment": 5, "compute": 6}
_Sink = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_void_p)


class _Request(ctypes.Structure):
    """Slang's glslang_CompileRequest_1_2. It is not declared through cffi, whose C parser takes 50 ms to import."""

    _fields_ = (
        ("size", c_size_t),
        *[(name, c_char_p) for name in ("path", "begin", "end")],
        *[("log", _Sink), ("log_user", c_void_p), ("output", _Sink), ("output_user", c_void_p)],
        *[(name, c_int) for name in ("stage", "action", "optimization", "debug")],
        ("target", c_char_p),
        *[(name, c_int) for name in ("major", "minor", "patch")],
        ("entry", c_char_p),
    )


def compile_glsl(source: str, stage: Stage, label: str) -> bytes:
    """SPIR-V for a whole shader. If the disk cache has it, no compiler is loaded.

    An error's lines read `ERROR: 0:LINE: ...`, whichever compiler ran.
    """
    code = source.encode(errors="replace")
    key = key_of((code, stage.encode(), bytes(_SPIRV_VERSION)))

    def make() -> bytes:
        # Even for a prebuilt shader: without a compiler the probe must fail, while another driver can still be chosen.
        compiler = _find_compiler()
        if packed := prebuilt("spirv", key):
            import zlib

            with contextlib.suppress(zlib.error):  # a damaged file is as good as none
                return zlib.decompress(packed)
        spirv, messages = compiler(code, stage)
        if not spirv:
            reasons = messages.decode(errors="replace").strip()
            raise ShaderError(f"The {stage} shader of {label!r} did not compile:\n{reasons}")
        return spirv

    return cached_here("spirv", key, make)


@functools.cache
def _find_compiler() -> _Compiler:
    if compiler := _library() or _program():
        return compiler
    raise DeviceError(
        "Vulkan needs a shader compiler, and this install of Vitrail has none that runs here. Put "
        "glslangValidator on PATH (glslang-tools on Debian and Ubuntu, glslang in Homebrew, or the Vulkan SDK)."
    )


def _library() -> _Compiler | None:
    """Slang's build of glslang, which scripts/build_hook.py puts in the wheel of each system that has one."""
    folders = installed_folders("_vitrail_glslang")
    path = next((path for folder in folders for path in Path(folder).glob("*slang-glslang*")), None)
    if path is None:
        return None
    try:
        entry_point = ctypes.CDLL(str(path)).glslang_compile_1_2
    except (OSError, AttributeError) as error:
        log.debug("Cannot use the shader compiler %s: %s", path, error)
        return None

    def run(code: bytes, stage: Stage) -> tuple[bytes | None, bytes]:
        spirv, messages, text = bytearray(), bytearray(), ctypes.create_string_buffer(code)
        request = _Request(
            size=ctypes.sizeof(_Request),
            path=b"0",
            begin=ctypes.addressof(text),
            end=ctypes.addressof(text) + len(code),
            log=_Sink(lambda data, size, _: messages.extend(ctypes.string_at(data, size))),
            output=_Sink(lambda data, size, _: spirv.extend(ctypes.string_at(data, size))),
            stage=_SLANG_STAGES[stage],
            major=_SPIRV_VERSION[0],
            minor=_SPIRV_VERSION[1],
        )
        failed = entry_point(ctypes.byref(request))
        return None if failed else bytes(spirv), bytes(messages)

    return run


def _program() -> _Compiler | None:
    import shutil
    import subprocess
    import tempfile

    program = shutil.which("glslangValidator") or shutil.which("glslang")
    if program is None:
        return None

    def run(code: bytes, stage: Stage) -> tuple[bytes | None, bytes]:
        try:
            with tempfile.TemporaryDirectory() as folder:
                output = Path(folder, "shader.spv")
                arguments = [program, "--target-env", "vulkan1.2", "--quiet", "-o", output, "--stdin", "-S", stage[:4]]
                done = subprocess.run(arguments, input=code, capture_output=True, timeout=_PROGRAM_TIME_LIMIT)
                messages = (done.stdout + done.stderr).replace(b": stdin:", b": 0:")
                return None if done.returncode else output.read_bytes(), messages
        except (OSError, subprocess.TimeoutExpired) as error:
            raise DeviceError(f"The shader compiler {program} failed: {error}. Reinstall it.") from None

    return run
