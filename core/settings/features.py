"""Feature tags: `key.tag=value` takes the place of `key` where `tag` is active."""

import os
import sys

_SYSTEMS = {"linux": {"linux", "linuxbsd"}, "win32": {"windows"}, "darwin": {"macos"}}
_PROCESSORS = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "arm64", "arm64": "arm64"}


def platform_features(platform: str = sys.platform, machine: str | None = None) -> frozenset[str]:
    """The tags of a system, given as `sys.platform` and `platform.machine()` would name it."""
    if machine is None:
        machine = os.environ.get("PROCESSOR_ARCHITECTURE", "") if sys.platform == "win32" else os.uname().machine
    tags = {"pc", "debug" if __debug__ else "release"}
    tags |= _SYSTEMS.get(platform, {"bsd", "linuxbsd"} if "bsd" in platform else set())
    if processor := _PROCESSORS.get(machine.lower()):
        tags.add(processor)
    return frozenset(tags)


def split_tags(key: str) -> tuple[str, list[str]]:
    """Part "a/b.web.mobile" into "a/b" and its tags, any one of which makes it apply."""
    folder, slash, leaf = key.rpartition("/")
    name, *tags = leaf.split(".")
    return folder + slash + name, tags
