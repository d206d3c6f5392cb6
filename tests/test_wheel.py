"""The package as a user gets it: built from the source archive, and installed outside the checkout."""

import re
import sys
import sysconfig
import tomllib
import venv
import zipfile

import numpy as np
import pytest
from PIL import Image

import vitrail
from tests.support.gltf import QUAD_NORMALS, QUAD_UVS, Gltf, glb
from tests.support.processes import ROOT, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
SOURCE_FOLDERS = [folder for folder in ROOT.iterdir() if (folder / "__init__.py").exists() and folder.name != "tests"]
SOURCE_FOLDERS.append(ROOT / "platform")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def run_installed(wheel, tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    venv.create(home, symlinks=True)
    options = {"cwd": home, "env": {"PYTHONPATH": ROOT / "tests" / "support" / "child"}}
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    run(*pip, "install", "--no-deps", "--no-index", wheel, **options)
    # Borrow the dependencies. The .pth files among them, one of which leads to the checkout, are not followed.
    (next(home.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    variables = options["env"] | {"PATH": home / "bin", "VITRAIL_CACHE_DIR": home / "cache"}
    return lambda program, *arguments, **env: run(home / "bin" / program, *arguments, cwd=home, env=variables | env)


def test_the_wheel_holds_every_source_file_and_shader_and_nothing_else(wheel):
    files = [file for folder in SOURCE_FOLDERS for file in folder.rglob("*") if file.is_file()]
    names = [file.relative_to(ROOT).as_posix() for file in files if "__pycache__" not in file.parts]
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}

    compiler = {name for name in packed if name.startswith("_vitrail_glslang/")}
    prebuilt = {name for name in packed if re.fullmatch(r"_vitrail_prebuilt/\w+/[0-9a-f]{64}", name)}
    assert packed - compiler - prebuilt == {"vitrail/" + name.removeprefix("vitrail/") for name in names}
    assert "vitrail/py.typed" in packed
    assert len(compiler) == (0 if wheel.name.endswith("-any.whl") else 1)


def test_the_wheel_holds_the_notices_of_its_shader_compiler(wheel):
    (metadata,) = [path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info")]
    notices = (metadata / "licenses" / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")

    assert all(name in notices for name in ("Slang", "SPIRV-Tools", "3Dlabs", "NVIDIA", "Apache License"))


def test_the_installed_command_draws_the_demo_with_no_compiler_on_the_path(run_installed, tmp_path):
    run_installed("vitrail", "--headless", "--no-fallback", "--resolution", "96x54", "--screenshot", tmp_path / "a.png")

    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
    assert pixels.shape == (54, 96, 3)
    assert len(np.unique(pixels.reshape(-1, 3), axis=0)) > 200


DRAW_WITHOUT_MAKING = """
import sys, vitrail
from vitrail.drivers.vulkan import compiler
compiler._find_compiler = lambda: lambda *_: sys.exit("A shader was compiled.")
with vitrail.Main.setup(["--headless", "--no-fallback"]) as main:
    scene = main.load_scene(sys.argv[1])
    scene.render(size=(32, 32)).save(sys.argv[2])
    main.show_scene(scene)
    main.iteration()
"""


@pytest.mark.usefixtures("mesa")
def test_the_prebuilt_files_are_all_that_a_first_picture_needs_and_draw_it_alike(run_installed, one_main, tmp_path):
    file, texels = Gltf(), np.full((2, 2, 3), 200)
    textured = file.material(pbrMetallicRoughness={"baseColorTexture": file.texture(texels)}, doubleSided=True)
    file.node(mesh=file.quad(NORMAL=QUAD_NORMALS, TEXCOORD_0=QUAD_UVS, material=textured))
    file.node(mesh=file.quad(NORMAL=QUAD_NORMALS), translation=[1, 0, 0])
    model, picture, cache = tmp_path / "model.glb", tmp_path / "picture.png", tmp_path / "cache"
    model.write_bytes(glb(file | {"buffers": [{"byteLength": len(file.binary)}]}, file.binary))

    run_installed("python", "-c", DRAW_WITHOUT_MAKING, model, picture, VITRAIL_CACHE_DIR=cache)

    assert [folder.name for folder in cache.iterdir()] == ["spirv"]  # no sky or table was made
    with one_main.load_scene(model) as scene:
        np.testing.assert_array_equal(Image.open(picture), scene.render(size=(32, 32)).color)


@pytest.mark.full
def test_another_build_on_an_older_processor_gives_the_same_wheel(wheel, tmp_path):
    dispatched = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    env = {"NPY_DISABLE_CPU_FEATURES": " ".join(dispatched), "OPENBLAS_CORETYPE": "Nehalem"}
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT, cwd=tmp_path, env=env)
    assert (tmp_path / wheel.name).read_bytes() == wheel.read_bytes()


def test_importing_the_installed_package_loads_no_graphics_library(run_installed):
    code = "import sys, vitrail; print(vitrail.__file__); print(*sys.modules)"
    location, modules = run_installed("python", "-c", code).stdout.splitlines()

    assert "site-packages" in location
    assert not {"vulkan", "glfw", "PIL", "trimesh"} & set(modules.split())


def test_all_installs_every_extra_that_the_source_names():
    extras = set(PROJECT["optional-dependencies"]) - {"all"}
    source = "".join(file.read_text(encoding="utf-8") for folder in SOURCE_FOLDERS for file in folder.rglob("*.py"))

    assert PROJECT["optional-dependencies"]["all"] == [f"vitrail[{','.join(sorted(extras))}]"]
    assert set(re.findall(r'\bextra="(\w+)"', source)) == extras - {"assimp"}  # a C library, and no import


def test_every_exported_name_exists_and_no_other():
    assert all(getattr(vitrail, name) for name in vitrail.__all__)
    assert set(vitrail.__all__) <= set(dir(vitrail))
    assert not hasattr(vitrail, "Mian")
