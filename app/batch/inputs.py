"""Finding a batch's models, and giving each a folder of its own."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple, NoReturn

from ...core.errors import UsageError
from ...scene.formats import READERS


class Item(NamedTuple):
    path: Path  # as the user would write it
    name: str  # its place in the output folder, with forward slashes

    @property
    def folder(self) -> str:
        """Its own name, without the dot: the output may lie beside the model."""
        name = PurePosixPath(self.name)
        return str(name.with_name(f"{name.stem}_{name.suffix[1:]}"))


def find_models(inputs: Sequence[Path]) -> list[Item]:
    """Each is named from its input's own name down, so that adding an input renames no other, unless they clash."""
    given: dict[Path, Path] = {}
    for path in inputs:
        if not os.path.exists(path):
            raise UsageError(f"The input '{path}' does not exist. Name model files, or folders that hold some.")
        given.setdefault(Path(os.path.abspath(path)), path)

    namesakes = defaultdict(list)
    for absolute in given:
        namesakes[absolute.name].append(absolute)
    names = {path: name for group in namesakes.values() for path, name in _told_apart(group).items()}

    items: dict[Path, Item] = {}
    for absolute in sorted(given):  # a folder comes before what it holds, and names it
        for inner in _walk(absolute) if absolute.is_dir() else [Path()]:
            items.setdefault(absolute / inner, Item(given[absolute] / inner, (names[absolute] / inner).as_posix()))
    if not items:
        raise UsageError(f"The inputs hold no model. Name files that end in {', '.join(READERS)}, or their folders.")
    if len({item.folder for item in items.values()}) < len(items):
        return [Item(items[path].path, name.as_posix()) for path, name in _told_apart(list(items)).items()]
    return list(items.values())


def _told_apart(paths: list[Path]) -> dict[Path, Path]:
    """Each from the deepest folder that holds them all."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {
        path: Path(*path.parts[shared:]) if shared else Path(path.drive.strip(":\\"), *path.parts[1:]) for path in paths
    }


def _walk(top: Path) -> Iterator[Path]:
    """The models below `top`, relative to it. What is hidden is left out, such as macOS's `._car.glb`."""
    visited = set()
    for folder, folders, files in os.walk(top, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if not name.startswith(".") and Path(name).suffix.lower() in READERS:
                yield Path(folder, name).relative_to(top)


def _refuse(error: OSError) -> NoReturn:
    raise UsageError(f"Cannot search '{error.filename}': {error.strerror}. Check its permissions, or leave it out.")
