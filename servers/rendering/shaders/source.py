"""Composing a shader's text from files."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from .attributes import GENERATED

_FOLDER = Path(__file__).parent / "glsl"
_INCLUDE = re.compile(r'#include(?<![^\n]#include) "(.+)"$', re.MULTILINE)  # `^` would be tried at every character


@functools.cache
def read_source(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def compose(name: str, defines: Iterable[str] = (), **generated: str) -> str:
    """A file under its defines, with each `#include` counted once. `#include "x"` finds `generated["x"]` first."""

    generated = GENERATED | generated

    def expand(name: str) -> str:
        text = _INCLUDE.sub(lambda match: expand(match[1]), generated[name] if name in generated else read_source(name))
        # The first `#include` may stand under an `#if` that is false.
        guard = "INCLUDED_" + name.replace(".", "_").replace("/", "_")
        return f"#ifndef {guard}\n#define {guard}\n{text}\n#endif"

    return "".join(f"#define {define}\n" for define in defines) + expand(name) + "\n"
