"""Keeping the panels' places between runs, in the user's configuration folder."""

import json
import logging
import zlib
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ..core.atomic import write_atomically

VERSION = 1

_MOST_BYTES = 1 << 20

log = logging.getLogger("vitrail")


class Layout(NamedTuple):
    windows: str  # in Dear ImGui's own format
    closed: list[str]  # titles
    grid_color: list[float]


class LayoutFile:
    """Dear ImGui trusts what it reads, so a checksum keeps a damaged file from reaching it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or platformdirs.user_config_path("vitrail", appauthor=False) / "editor-layout.json"
        self._writable = True

    def load(self) -> Layout | None:
        try:
            with self.path.open("rb") as file:
                stored = json.loads(file.read(_MOST_BYTES))
            if stored["version"] > VERSION:
                self._writable = False
                log.warning(
                    "'%s' is from a newer Vitrail. It is left alone, and the default layout is used.", self.path
                )
                return None
            if stored["checksum"] != _checksum(layout := Layout(**stored["layout"])):
                raise ValueError("its checksum is wrong")
        except FileNotFoundError:
            return None
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            log.warning("The layout in '%s' cannot be read (%s), so it is reset.", self.path, error)
            return None
        return layout

    def save(self, layout: Layout) -> None:
        if not self._writable:
            return
        stored = {"version": VERSION, "checksum": _checksum(layout), "layout": layout._asdict()}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, json.dumps(stored, indent=1).encode())
        except OSError as error:
            self._writable = False
            log.warning(
                "Cannot keep the layout in '%s': %s. Check the folder's permissions.", self.path, error.strerror
            )


def _checksum(layout: Layout) -> int:
    return zlib.crc32(json.dumps(layout).encode())
