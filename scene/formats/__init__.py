"""Model files. A reader is a module with `read(source: Source) -> Model`, which raises nothing but AssetError."""

import importlib
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import AssetError
from ...core.extras import import_extra
from ..model import Model
from ..model.tangents import add_tangents
from ..references import DEFAULT_ROOTS, Roots
from .polygons.twins import separate_twins
from .source import Source


class Reader(NamedTuple):
    """Where a format's reader is, and what it needs to run."""

    module: str  # imported when first needed
    extensions: tuple[str, ...]
    is_upright: bool = False  # the format says what is up, and the reader makes that Y
    is_isolated: bool = False  # run in a process of its own, since a native library may crash or hang on a bad file
    extra: str = ""
    library: str = ""  # the extra's module


_TABLE = (
    Reader("gltf", (".gltf", ".glb", ".vrm"), is_upright=True),
    Reader("obj", (".obj",)),
    Reader("stl", (".stl",)),
    Reader("ply", (".ply",)),
    Reader("off", (".off",)),
    Reader("xyz", (".xyz", ".xyzn", ".xyzrgb")),
    Reader("splats.splat", (".splat",)),
    Reader("splats.spz", (".spz",)),
    Reader("threemf", (".3mf",), is_upright=True),
    Reader("urdf", (".urdf",), is_upright=True),
    Reader("mjcf", (".xml", ".mjcf"), is_upright=True, is_isolated=True, extra="mujoco", library="mujoco"),
    Reader("assimp", (".fbx", ".dae"), is_upright=True, is_isolated=True),
    Reader("usd", (".usd", ".usda", ".usdc", ".usdz"), is_upright=True, is_isolated=True, extra="usd", library="pxr"),
    Reader("step", (".step", ".stp"), is_upright=True, is_isolated=True, extra="step", library="cascadio"),
    Reader("las", (".las", ".laz"), is_upright=True, is_isolated=True, extra="las", library="laspy"),
)
READERS = {extension: reader for reader in _TABLE for extension in reader.extensions}


def read_model(path: Path, *, strict: bool = False, roots: Roots = DEFAULT_ROOTS) -> Model:
    """Read a file and all that it refers to. It touches no server, so any thread may call it."""
    return read_source(Source(path, roots, strict))


def read_source(source: Source) -> Model:
    reader = READERS.get(source.path.suffix.lower())
    if reader is None:
        raise source.error("", f"its extension is none of {', '.join(READERS)}. Convert it to one of these formats.")
    if reader.library and find_spec(reader.library) is None:  # no need to start a process to learn that
        _import_library(reader, source)
    try:
        with np.errstate(all="ignore"):  # what overflows is refused where it is used
            if reader.is_isolated:
                from .isolation import read_isolated

                model = read_isolated(source, partial(run_reader, reader))
            else:
                model = run_reader(reader, source)
            separate_twins(model)
            add_tangents(model)
    except MemoryError:
        raise source.error("", "it does not fit in this machine's memory. Split or simplify it.") from None
    model.path = source.path
    # Many glTF files are Z-up, whatever the format says. Its reader turns nothing, so their coordinates stay.
    model.is_upright |= reader.is_upright and reader.module != "gltf"
    return model


def run_reader(reader: Reader, source: Source) -> Model:
    if reader.library:
        _import_library(reader, source)
    return importlib.import_module(f".{reader.module}", __name__).read(source)


def _import_library(reader: Reader, source: Source) -> None:
    import_extra(reader.library, extra=reader.extra, purpose=f"Reading '{source.path}'", error=AssetError)
