"""One settings file: its text, what that says, and how to change values while keeping comments and layout."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..atomic import explain, write_atomically
from ..errors import SettingsError
from .godot3 import as_godot_3
from .values import ParseError, quoted, to_text

if TYPE_CHECKING:
    from .file_parser import Entry

MAX_FILE_BYTES = 16 * 2**20
VERSION_KEY = "config_version"
VERSION = 5
GODOT_SUFFIX = ".godot"

_PLAIN_KEY = r"(?a)[\w/.-]+"
_SECTION_AND_NAME = r"(?as)([\w-]{1,64})/(.+)"
_LINE_END = r"[ \t]*+(?:[;#][^\n]*+)?(?:\n|\Z)"


class Document:
    def __init__(self, text: str = "", name: str = "", newline: str = "\n") -> None:
        self.text = text
        self.name = name
        self.entries: list[Entry] = []
        self.version = 0  # if it names none
        self.is_godots = name.lower().endswith(GODOT_SUFFIX)  # so Godot must still open it after a save
        self._newline = newline
        self._section_ends: dict[str, int] = {}
        self._upgrades: dict[str, object] = {}  # what a save must rewrite to bring the file to today's version
        try:
            self._parse()
        except ParseError as error:
            raise SettingsError(f"{_position(name, text, error.offset)}: {error}.") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        if not os.path.isfile(path):
            raise SettingsError(f"There is no settings file at {path}. Name a file, or a project's folder.")
        try:
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise SettingsError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
        _check_size(path, data)
        try:
            # A zero byte marks UTF-16, whose every other byte would pass for white space.
            text = data.replace(b"\0", b"\xff").decode("utf-8-sig")
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode()
            position = _position(str(path), before, len(before))
            raise SettingsError(f"{position}: this is not UTF-8 text. Save the file as UTF-8.") from None
        newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        return cls(re.sub(r"\r+\n?", "\n", text), str(path), newline)

    @property
    def is_godot_3s(self) -> bool:
        return self.is_godots and 0 < self.version < VERSION

    def line_of(self, entry: "Entry") -> int:
        return self.text.count("\n", 0, entry.start) + 1

    def write(self, path: Path, changes: Mapping[str, object]) -> None:
        """Write this text with `changes`, where None removes a key. The file is replaced whole or not at all."""
        if not self.is_godots:
            changes = {**self._upgrades, **changes}
        elif self.is_godot_3s:
            changes = {key: as_godot_3(self._in_own_shape(key, value)) for key, value in changes.items()}
        data = self._edited(changes).replace("\n", self._newline).encode()
        _check_size(path, data)
        try:
            write_atomically(path, data)
        except (OSError, ValueError) as error:
            raise SettingsError(f"Cannot save {path}: {explain(error)}.") from None

    def _parse(self) -> None:
        if self.text:
            self._read_entries()
        if self.version <= 3:  # until then, an input action was a bare list of events
            self._upgrades[VERSION_KEY] = VERSION
            for index, entry in enumerate(self.entries):
                if entry.key.startswith("input/"):
                    if isinstance(entry.value, list) and str not in map(type, entry.value):  # text is ours
                        entry = self.entries[index] = entry._replace(value={"deadzone": 0.5, "events": entry.value})
                    self._upgrades[entry.key] = entry.value

    def _read_entries(self) -> None:
        from .file_parser import Section, parse_file

        section = ""
        for item in parse_file(self.text):
            if isinstance(item, Section):
                section = item.name
            else:
                self.entries.append(item)
                if item.key == VERSION_KEY:
                    self.version = _checked_version(item)
            self._section_ends[section] = item.end

    def _in_own_shape(self, key: str, value: object) -> object:
        """Undo the upgrade of an input action, for a file that stays at its version."""
        is_action = self.version <= 3 and key.startswith("input/")
        return value.get("events", value) if is_action and isinstance(value, dict) else value

    def _edited(self, changes: Mapping[str, object]) -> str:
        splices = [self._splice(entry, changes[entry.key]) for entry in self.entries if entry.key in changes]
        present = {entry.key for entry in self.entries}
        added: dict[str, list[str]] = {}
        for key, value in changes.items():
            if key not in present and value is not None:
                section, name = match.groups() if (match := re.fullmatch(_SECTION_AND_NAME, key)) else ("", key)
                spelling = name if re.fullmatch(_PLAIN_KEY, name) else quoted(name)
                added.setdefault(section, []).append(f"{spelling}={to_text(value)}\n")

        new_sections = []
        for section, lines in added.items():
            if section in self._section_ends:
                end = self._line_end(self._section_ends[section])
                splices.append((end, end, ("" if self.text[end - 1] == "\n" else "\n") + "".join(lines)))
            elif section:
                new_sections.append(f"\n[{section}]\n\n{''.join(lines)}")
            else:
                splices.insert(0, (0, 0, "".join(lines) + ("\n" if self.text else "")))

        pieces, done = [], 0
        for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self.text[done:start], replacement]
            done = end
        text = "".join([*pieces, self.text[done:]])
        return text.rstrip("\n") + "\n" + "".join(new_sections) if new_sections else text

    def _splice(self, entry: "Entry", value: object) -> tuple[int, int, str]:
        # What follows on the same line moves to the next, or it could be read as more of a bare value.
        separator = "" if re.compile(_LINE_END).match(self.text, entry.end) else "\n"
        if value is not None:
            return entry.value_start, entry.end, to_text(value) + separator
        if entry.start == 0 or self.text[entry.start - 1] == "\n":
            return entry.start, self._line_end(entry.end), ""
        return entry.start, entry.end, separator

    def _line_end(self, offset: int) -> int:
        """Past the end of the line, if only a comment is left on it."""
        return match.end() if (match := re.compile(_LINE_END).match(self.text, offset)) else offset


def _position(name: str, text: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"{name}:{line}:{column}"


def _checked_version(entry: "Entry") -> int:
    version = entry.value
    if isinstance(version, str) and re.fullmatch(r"[0-9]{1,9}", version):  # in quotes, as any number may be
        version = int(version)
    if type(version) is not int:
        raise ParseError(entry.value_start, f"{VERSION_KEY} must be a whole number, such as {VERSION}")
    if version > VERSION:
        problem = f"{VERSION_KEY} is {version}, and this Vitrail reads up to {VERSION}; use a newer Vitrail"
        raise ParseError(entry.value_start, problem)
    return version


def _check_size(path: Path, data: bytes) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise SettingsError(f"{path}: a settings file may hold {MAX_FILE_BYTES >> 20} MB. Keep large data elsewhere.")
