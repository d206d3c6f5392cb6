"""Files of many blocks."""

import io
import tracemalloc

import numpy as np
import pytest
from vitrail.scene.formats import read_model

from tests.support.mesh_files import ply, text_stl
from tests.support.surfaces import areas, only_surface


def lines(rows, format):
    file = io.BytesIO()
    np.savetxt(file, rows, format)
    return file.getvalue()


def as_obj(points, quads):
    return lines(points, "v %.6f %.6f %.6f") + lines(quads + 1, "f %d %d %d %d")


def as_text_ply(points, quads):
    return ply_header("ascii", points, quads) + lines(points, "%.6f") + lines(quads, "4 %d %d %d %d")


def as_binary_ply(points, quads):
    faces = np.zeros(2 * len(quads), "u1, 3<i4")
    faces["f0"], faces["f1"] = 3, quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)
    return ply_header("binary_little_endian", points, faces) + points.astype("<f4").tobytes() + faces.tobytes()


def as_text_stl(points, quads):
    return text_stl(points[quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)].tolist()).encode()


def ply_header(encoding, points, faces):
    header = ply(encoding, vertex=("float x, float y, float z", []), face=("list uchar int vertex_indices", []))
    return header.replace(b"vertex 0", b"vertex %d" % len(points)).replace(b"face 0", b"face %d" % len(faces))


@pytest.mark.parametrize(
    ("name", "write", "side"),
    [("a.obj", as_obj, 150), ("a.ply", as_text_ply, 150), ("b.ply", as_binary_ply, 250), ("a.stl", as_text_stl, 70)],
)
def test_a_large_ramp_is_read_whole_in_memory_of_a_few_times_its_file(tmp_path, name, write, side):
    x, y = np.mgrid[: side + 1, : side + 1].reshape(2, -1)
    quads = np.flatnonzero((x < side) & (y < side))[:, None] + (0, side + 1, side + 2, 1)
    points, path = np.column_stack((x, y, -0.75 * y)), tmp_path / name
    path.write_bytes(write(points, quads[:1]))
    read_model(path)  # imports the reader
    size = path.write_bytes(write(points, quads))

    tracemalloc.start()
    try:
        surface = only_surface(read_model(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 12 * size
    assert np.array_equal(areas(surface), [(0, 0.375, 0.5)] * (2 * side**2))
    if name != "a.stl":
        np.testing.assert_allclose(surface.normals, [(0, 0.6, 0.8)] * len(points), atol=1e-6)
