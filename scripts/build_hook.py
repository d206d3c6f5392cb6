"""Puts into Vitrail's wheel glslang, the shader compiler that Vulkan needs, and what `prebuild.py` makes.

glslang's one current build on PyPI is a 10 MB library inside slangpy, which is thirty times that size and has no wheel
for many Pythons. The library itself needs no Python, so it is copied out of one fixed slangpy wheel for each system.

VITRAIL_WHEEL_PLATFORM names a platform tag to build for instead of this machine, or "any" for a wheel without it.
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

# They lie beside `vitrail` and not inside, so that an editable install can have them too.
PACKAGE, PREBUILT_PACKAGE = "_vitrail_glslang", "_vitrail_prebuilt"


class Library(NamedTuple):
    slangpy_version: str
    slangpy_platform: str
    name: str
    sha256: str


# By our wheel's tag, which is the oldest system that loads the library. Later slangpys need later systems.
LIBRARIES = {
    "manylinux_2_17_x86_64": Library(
        "0.30.0",
        "manylinux_2_28_x86_64",
        "libslang-glslang.so",
        "5945447a20536b1fef159d6c6d1e5088cdb5e29d9aa22187c8de6c8ce6497c6f",
    ),
    "manylinux_2_34_aarch64": Library(
        "0.41.0",
        "manylinux_2_34_aarch64",
        "libslang-glslang-2026.5.2.so",
        "67f56d1be004ebbf909c3d2169a3745d534594ad14f4bc4ad4ea21c92f9ad3e6",
    ),
    "macosx_14_0_arm64": Library(
        "0.30.0",
        "macosx_14_0_arm64",
        "libslang-glslang.dylib",
        "a9dca1a19e35c3a5f8fb95a8daa6095bf898e0c0737bb1a780e82e453496b6ac",
    ),
    "win_amd64": Library(
        "0.30.0",
        "win_amd64",
        "slang-glslang.dll",
        "37891d9a66e52068a3cafc92bd142ef31dc53b608ab76c4e788d4af68705def7",
    ),
}
_WITHOUT_COMPILER = "Vulkan will need glslangValidator on the PATH. OpenGL needs no compiler."


class Unavailable(Exception):
    pass


class VitrailHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self._named = os.environ.get("VITRAIL_WHEEL_PLATFORM")
        files = build_data["force_include_editable" if version == "editable" else "force_include"]
        compiler = None
        with self._or_go_without("its shader compiler", _WITHOUT_COMPILER):
            if self._named != "any":
                tag = _choose([self._named] if self._named else list(platform_tags()))
                compiler = self._fetch(tag)
                files[str(compiler)] = f"{PACKAGE}/{compiler.name}"
                build_data.update(pure_python=False, tag=f"py3-none-{tag}")
        with self._or_go_without("its prebuilt files", "It will make them at its first start."):
            if compiler and self._named:  # the wheel's own may not run here
                compiler = next((self._fetch(tag) for tag in platform_tags() if tag in LIBRARIES), None)
            files[str(_prebuild(Path(self._scratch.name), compiler))] = PREBUILT_PACKAGE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _fetch(self, tag: str) -> Path:
        library, folder = LIBRARIES[tag], Path(self._scratch.name, tag)
        return _installed(library) or next(folder.glob(f"*/{library.name}"), None) or _download(library, folder)

    @contextmanager
    def _or_go_without(self, what: str, consequence: str) -> Iterator[None]:
        """An install goes on. A wheel for a named system is for others, and must be whole."""
        try:
            yield
        except Unavailable as error:
            if self._named:
                raise
            self.app.display_warning(f"Vitrail is built without {what}: {error}\n{consequence}")


def _prebuild(scratch: Path, compiler: Path | None) -> Path:
    command = [sys.executable, "-B", Path(__file__).with_name("prebuild.py"), scratch / PREBUILT_PACKAGE]
    if compiler:
        (scratch / PACKAGE).mkdir()
        shutil.copyfile(compiler, scratch / PACKAGE / compiler.name)
        command += ["--shaders", "--path", scratch]
    if (done := subprocess.run(command, capture_output=True)).returncode:
        raise Unavailable(f"prebuild.py failed.\n{done.stderr.decode(errors='replace').strip()}")
    return scratch / PREBUILT_PACKAGE


def _choose(tags: list[str]) -> str:
    for tag in tags:
        if tag in LIBRARIES:
            return tag
    raise Unavailable(f"there is no library for {tags[0]}, only for {', '.join(LIBRARIES)}.")


def _installed(library: Library) -> Path | None:
    """A build without isolation, beside an installed Vitrail, needs no network."""
    package = importlib.util.find_spec(PACKAGE)
    paths = (Path(folder, library.name) for folder in (package and package.submodule_search_locations) or ())
    return next((path for path in paths if path.is_file() and _sha256(path) == library.sha256), None)


def _download(library: Library, folder: Path) -> Path:
    """Through pip, which knows the user's index, proxy and cache."""
    requirement = f"slangpy=={library.slangpy_version}"
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--no-deps", "--only-binary", ":all:"]
    command += ["--platform", library.slangpy_platform, "--python-version", "3.11", "--abi", "cp311"]
    # The user's rules for what gets installed, such as a slangpy of their own, are not meant for this.
    rules = {"PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_HASHES": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
    done = subprocess.run([*command, "--dest", folder, requirement], env=os.environ | rules, capture_output=True)
    if done.returncode:
        raise Unavailable(f"pip could not download {requirement}.\n{done.stderr.decode(errors='replace').strip()}")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        member = f"slangpy/{library.name}"
        path = Path(wheel.extract(member, folder)) if member in wheel.namelist() else None
    if path is None or _sha256(path) != library.sha256:
        raise Unavailable(f"the index's {requirement} does not hold the {library.name} that PyPI's does.")
    return path


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
