"""A feature that is not used costs nothing, and that includes its import."""

import sys
from pathlib import Path

import pytest

from tests.support.gltf import QUAD_NORMALS, Gltf, glb
from tests.support.processes import run_python

ALLOWED = Path(__file__).with_name("default_imports.txt")
LIBRARIES = {"vitrail", "numpy", "lazy_loader", "_cffi_backend"}
COSTLY = {"asyncio", "concurrent", "difflib", "email", "multiprocessing", "shutil", "socket", "subprocess", "tempfile"}
CODE = """
import sys
before = set(sys.modules)
import vitrail
vitrail.render(sys.argv[1], size=(8, 8), rendering_driver="vulkan")
print(*sys.modules.keys() - before)
"""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    file, path = Gltf(), tmp_path_factory.mktemp("model") / "model.glb"
    file.node(mesh=file.quad(NORMAL=QUAD_NORMALS))
    path.write_bytes(glb(file | {"buffers": [{"byteLength": len(file.binary)}]}, file.binary))
    return set(run_python(CODE, path, env={"VITRAIL_GPU_VALIDATION": None}).stdout.split())


def test_the_default_picture_imports_only_the_listed_modules(imported):
    ours = {name.removeprefix("vitrail.") for name in imported if name.startswith("vitrail.")}
    allowed = set(ALLOWED.read_text(encoding="utf-8").split())
    systems = ("platform.windows", "platform.macos", "platform.linuxbsd")
    extra = sorted(name for name in ours - allowed if not name.startswith(systems))

    assert not extra, f"Import these where they are used or, if every picture needs them, list them in {ALLOWED.name}."
    assert "scene.formats.gltf" in ours


def test_it_imports_no_other_library_and_nothing_costly_of_pythons(imported):
    packages = {name.partition(".")[0] for name in imported}

    assert packages - sys.stdlib_module_names == LIBRARIES
    assert not packages & COSTLY
