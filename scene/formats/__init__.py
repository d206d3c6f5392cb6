"""Model files. A reader is a module with `read(source: Source) -> Model`, which raises nothing but AssetError."""

import importlib
from pathlib import Path

from ..model import Model
from .source import Source

# A reader is imported when first needed, since some stand on libraries that are slow to import.
READERS = {".gltf": "gltf", ".glb": "gltf", ".obj": "obj", ".stl": "stl", ".ply": "ply"}


def read_model(path: Path, *, strict: bool = False, root: Path | None = None) -> Model:
    """Read a file and all that it refers to. It touches no server, so any thread may call it."""
    source = Source(path, root, strict, [path])
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise source.error("", f"its extension is none of {', '.join(READERS)}. Convert it to one of these formats.")
    model: Model = importlib.import_module(f".{reader}", __name__).read(source)
    model.files = source.files
    return model
