"""The GLSL of these passes."""

import functools
from pathlib import Path


@functools.cache
def shader(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
