"""Models for batches, and ways to see what a batch did."""

import subprocess

import numpy as np
import pytest

from tests.support.image_files import png

TETRAHEDRON = "v 0 0 0\nv 2 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nf 1/1 3/1 2/1\nf 1/1 2/1 4/1\nf 1/1 4/1 3/1\nf 2/1 3/1 4/1\n"


def write_models(folder, *names, text=TETRAHEDRON):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def write_textured(folder, color=(255, 0, 0)):
    """`textured.obj`, whose material and texture lie in another folder."""
    write_models(folder, "textured.obj", text=f"mtllib looks/a.mtl\nusemtl a\n{TETRAHEDRON}")
    write_models(folder, "looks/a.mtl", text="newmtl a\nmap_Kd a.png\n")
    (folder / "looks/a.png").write_bytes(png(np.array([[color]], np.uint8)))


def contents(folder, pattern="*"):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def isolated(*kinds):
    """The start of a command that runs in new namespaces of these kinds. Without them, the test is skipped."""
    command = ["unshare", "--map-root-user", *kinds]
    if subprocess.run(["env", *command, "true"], capture_output=True).returncode:
        pytest.skip(f"needs {' '.join(command)}")
    return command
