"""A project's settings, in layers: `set`, then a caller's overrides, `override.cfg`, `project.cfg` and the defaults."""

import contextlib
import itertools
import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from ..errors import SettingsError, UsageError
from .declared import BY_KEY
from .document import GODOT_SUFFIX, VERSION, VERSION_KEY, Document
from .features import platform_features, split_tags
from .godot3 import FORMER_DEFAULTS, FORMER_KEYS
from .kinds import Choice, Color, FilePath, Registered, Setting
from .spelling import intended_key
from .values import Constructed, ParseError, quoted, to_text

log = logging.getLogger("vitrail")

T = TypeVar("T")
PathName = str | os.PathLike[str]

PROJECT_FILE = "project.cfg"
GODOT_FILE = "project.godot"
OVERRIDE_FILE = "override.cfg"
_MAX_KEYS_SPELLCHECKED = 1000


class _Layer:
    """The settings from one source. None stands for a deleted key, which hides that key in the layers below."""

    def __init__(self, features: frozenset[str], document: Document | None = None) -> None:
        self.values: dict[str, Any] = {}
        self._features = features
        self._document = document
        self._tagged: dict[str, list[str]] = {}  # for a plain key, its tagged forms that apply here, earliest first
        # Godot 4 ignores the keys that are left over from Godot 3.
        self._former_keys = {} if document and document.is_godots and document.version == VERSION else FORMER_KEYS
        for entry in document.entries if document else ():
            if entry.key != VERSION_KEY:
                self.put(entry.key, entry.value)
        for key in itertools.islice(self.values, _MAX_KEYS_SPELLCHECKED):
            self.check_spelling(key)

    def put(self, key: str, value: object) -> None:
        if "." in key and key not in self.values:
            plain, tags = split_tags(key)
            if self._features.intersection(tags):
                self._tagged.setdefault(plain, []).append(key)
        self.values[key] = value

    def spellings(self, key: str) -> list[str]:
        found = [spelling for spelling in (*self._tagged.get(key, ()), key) if spelling in self.values]
        return found + self.spellings(self._former_keys[key]) if key in self._former_keys else found

    def where(self, key: str) -> str:
        if self._document is None:
            return key
        entry = next(entry for entry in reversed(self._document.entries) if entry.key == key)
        return f"{self._document.name}:{self._document.line_of(entry)}: {key}"

    def check_spelling(self, key: str) -> None:
        slashed = key.replace(".", "/")  # dots between its parts would pass for feature tags
        plain, is_godots = split_tags(key)[0], self._document is not None and self._document.is_godots
        if intended := slashed if slashed != key and slashed in BY_KEY else intended_key(plain, is_godots):
            log.warning("%s is not a setting of Vitrail's. Did you mean %s?", self.where(key), intended)


class ProjectSettings:
    """Settings by key, such as "display/window/size/viewport_width". Keys that Vitrail does not know are kept.

    `features` are the active tags; by default, this machine's.
    """

    def __init__(self, values: Mapping[str, object] | None = None, *, features: Iterable[str] | None = None) -> None:
        self.features = platform_features() if features is None else _checked_features(features)
        self._path: Path | None = None
        self._document = Document()
        self._changes = self._layer_of(values)
        self._layers = [self._changes]  # the strongest first

    @classmethod
    def load(
        cls,
        path: PathName,
        *,
        features: Iterable[str] | None = None,
        overrides: Mapping[str, object] | None = None,
    ) -> Self:
        """Read a settings file, or a folder's `project.cfg` or else `project.godot`, and any `override.cfg` beside it.

        Only the syntax is checked. `overrides` beat both files, and like `override.cfg` are never saved.
        """
        settings = cls(features=features)
        file = _project_file(path)
        if os.path.isdir(path) and not os.path.lexists(file) and os.path.lexists(file.with_name(GODOT_FILE)):
            file = file.with_name(GODOT_FILE)
        settings._path = file
        if not os.path.isdir(path) or os.path.lexists(file):
            settings._document = Document.read(file)
        documents = [settings._document]
        if file.name != OVERRIDE_FILE and os.path.lexists(override := file.with_name(OVERRIDE_FILE)):
            documents.insert(0, Document.read(override))
        settings._layers += [settings._layer_of(overrides), *(_Layer(settings.features, each) for each in documents)]
        return settings

    @property
    def folder(self) -> Path | None:
        """The project's folder, if these settings were loaded from one."""
        return self._path and self._path.parent

    def globalize_path(self, path: PathName) -> Path:
        """The file that a setting names. Relative and `res://` paths start at the project's folder."""
        name = _checked_path(path, "The path to globalize")
        if FilePath().convert(name) is None:
            raise UsageError(f"The path {name!r} holds a control character. Write each backslash twice, or as a slash.")
        name = name.replace("\\", "/")
        if name.startswith(("user://", "uid://")):
            raise UsageError(f"Only Godot knows where {name!r} is. Use a relative, absolute or res:// path.")
        name = name.removeprefix("res://").lstrip("/") if name.startswith("res://") else os.path.expanduser(name)
        return (self.folder or Path.cwd()) / name

    def keys(self) -> list[str]:
        """Every key that was given a value, as written, with its tags."""
        merged = {key: value for layer in reversed(self._layers) for key, value in layer.values.items()}
        return [key for key, value in merged.items() if value is not None]

    def __contains__(self, key: str) -> bool:
        return self._find(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        """A copy of the value, unchecked, with feature tags applied; else Vitrail's default; else `default`."""
        if found := self._find(key):
            layer, spelling = found
            return _copy(layer.values[spelling])
        return self._default(BY_KEY[key]) if key in BY_KEY else default

    def set(self, key: str, value: object) -> None:
        """Give `key` a value that beats every other source, and that `save` writes. None deletes the key."""
        value = _storable(key, value)
        if key not in self._changes.values:
            self._changes.check_spelling(key)
        self._changes.put(key, value)

    def save(self, path: PathName | None = None) -> None:
        """Write the loaded file, changed only by `set`, to `path` or back to where it came from."""
        target = self._path if path is None else _project_file(path)
        if target is None:
            raise UsageError("These settings were not loaded from a file. Give save() a path.")
        if self._path and self._document.is_godots and path is not None and _same_file(path, self._path.parent):
            target = self._path  # a project.cfg beside it would hide it from then on
        document = self._document
        if self._path and _same_file(target, self._path):
            document = Document.read(self._path)  # to keep what someone else has written there meanwhile
        elif os.path.realpath(target).lower().endswith(GODOT_SUFFIX) and os.path.exists(target):
            raise SettingsError(
                f"Saving would replace Godot's project {target} with other settings. Load it, and set them there."
            )
        document.write(target, self._changes.values)

    def value(self, setting: Setting[T]) -> T:
        """The checked value of a setting from `declared`."""
        if not self.is_set(setting):
            return self._default(setting)
        written = self.get(setting.key)
        if (value := setting.kind.convert(written)) is None and isinstance(written, str):
            value = setting.kind.convert(_unquoted(written))
        if value is None:
            raise SettingsError(f"{self.where(setting)} is {to_text(written)[:80]}. Use {setting.kind.describe()}.")
        return value

    def is_set(self, setting: Setting[object]) -> bool:
        """Whether the user chose a value. For the name of a driver or a method, "default" and "" are no choice."""
        _check_declared(setting)
        if isinstance(setting.kind, Choice | Registered) and self.get(setting.key) in ("", "default"):
            return False
        return setting.key in self

    def where(self, setting: Setting[object]) -> str:
        """The file, line and key that a setting's value comes from, to open a message with."""
        _check_declared(setting)
        found = self._find(setting.key)
        return found[0].where(found[1]) if found else setting.key

    def _default(self, setting: Setting[T]) -> T:
        defaults: dict[str, Any] = FORMER_DEFAULTS if self._document.is_godot_3s else {}
        return defaults.get(setting.key, setting.default)

    def _find(self, key: str) -> tuple[_Layer, str] | None:
        _check_key(key)
        deleted = set()
        for layer in self._layers:
            for spelling in layer.spellings(key):
                if layer.values[spelling] is None:
                    deleted.add(spelling)
                elif spelling not in deleted:
                    return layer, spelling
        return None

    def _layer_of(self, values: Mapping[str, object] | None) -> _Layer:
        if not isinstance(values, Mapping | None):
            raise UsageError(f"Settings must be a dict of keys and values, not a {type(values).__name__}.")
        layer = _Layer(self.features)
        for key, value in (values or {}).items():
            layer.put(key, _storable(key, value))
            layer.check_spelling(key)
        return layer


def _project_file(path: PathName) -> Path:
    name = _checked_path(path, "The path of a settings file")
    return Path(name, PROJECT_FILE if os.path.isdir(name) else "").absolute()


def _checked_path(path: object, what: str) -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or "\0" in name:
        raise UsageError(f"{what} must be a str or a Path with no zero byte, not {path!r}.")
    return name


def _same_file(one: PathName, other: PathName) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def _checked_features(features: object) -> frozenset[str]:
    with contextlib.suppress(TypeError):
        tags = frozenset(features) if isinstance(features, Iterable) and not isinstance(features, str) else None
        if tags is not None and all(isinstance(tag, str) for tag in tags):
            return tags
    raise UsageError(f'features must be a collection of tags, such as ["linux", "demo"], not {features!r}.')


def ignored_keys(keys: Iterable[str]) -> list[str]:
    """The rendering and display settings among these that mean nothing to Vitrail."""
    known = {*BY_KEY, *FORMER_KEYS.values()}
    return sorted(key for key in keys if key.startswith(("rendering/", "display/")) and split_tags(key)[0] not in known)


def _check_declared(setting: object) -> None:
    if not isinstance(setting, Setting):
        raise UsageError(f"{setting!r} is not one of Vitrail's declared settings. To read a key, use get().")


def _check_key(key: object) -> None:
    if not isinstance(key, str):
        raise UsageError(f'The key of a setting must be a str such as "application/config/name", not {key!r}.')


def _copy(value: object) -> Any:
    """`value` as a file would give it back."""
    if type(value) in (bool, int) and cast(int, value).bit_length() < 64:
        return value
    from .value_parser import ValueParser

    return ValueParser(to_text(value)).value()


def _unquoted(text: str) -> object:
    """The value that a text spells, such as "1280" or "#ff8000"; else None."""
    from .value_parser import ValueParser

    parser = ValueParser(text)
    try:
        value = parser.value()
    except ParseError:
        return None
    return value if parser.offset == len(text) else None


def _storable(key: str, value: object) -> object:
    _check_key(key)
    if key in ("", VERSION_KEY):
        raise UsageError(f"{key!r} cannot be the key of a setting. Choose another.")
    try:
        quoted(key)
        value = _copy(value)
    except (ValueError, TypeError, OverflowError) as error:
        raise UsageError(f"Cannot set {key!r}: {error}. Use text, numbers, bools, lists and dicts.") from None
    setting = BY_KEY.get(split_tags(key)[0])
    if setting and isinstance(setting.kind, Color) and (color := setting.kind.convert(value)):
        return Constructed.of("Color", color)
    return value
