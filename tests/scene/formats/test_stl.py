import math

import pytest
from numpy.testing import assert_allclose

from tests.support.mesh_files import binary_stl, text_stl
from tests.support.surfaces import corners, linear, only_surface, read
from vitrail import AssetError

TRIANGLES = [[[0, 0, 0], [1.5, 0, 0], [0, -2, 0]], [[0, 0, 1], [1, 0, 1], [0, 1, 1]]]
TEXT, BINARY = text_stl(TRIANGLES), binary_stl(TRIANGLES)


@pytest.mark.parametrize(
    "content",
    [
        BINARY,
        BINARY + b"\r\n",
        BINARY.ljust(512, b"\0"),
        BINARY + b"endsolid " + b"part" * 20,
        binary_stl(TRIANGLES, b"solid part\nfacet normal"),
        binary_stl(TRIANGLES, b"\xff\xfe\xe9"),
        TEXT,
        TEXT.upper(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(" ", "\t").replace("1.5", "+1.500E+000"),
        TEXT.replace("normal 0 0 0", "normal -1.#IND nan nan"),
        text_stl(TRIANGLES, "vertex of a solid facet"),
        text_stl(TRIANGLES, "").rstrip(),
        text_stl(TRIANGLES, "pièce").encode("latin-1"),
    ],
    ids=range(14),
)
def test_every_way_of_writing_two_triangles(tmp_path, content):
    surface = only_surface(read(tmp_path, "PART.STL", content))
    assert corners(surface).tolist() == TRIANGLES
    assert surface.normals is None and surface.colors is None


def test_each_solid_is_a_node(tmp_path):
    model = read(tmp_path, "a.stl", text_stl(TRIANGLES, "Lid") + text_stl([], "empty") + text_stl(TRIANGLES, "Box"))
    assert model.nodes.names == ["Lid", "Box"]


@pytest.mark.parametrize(
    ("title", "attributes", "expected"),
    [
        (b"", [0x8000 | 31 << 10, 0x8000 | 31], [(1, 0, 0), (0, 0, 1)]),
        (b"COLOR=\0\x66\0\xff", [31, 0x8000], [(1, 0, 0), (0, 0.4, 0)]),
        (b"COLOR=\0\x66\0\xff", [0, 0], [(0, 0.4, 0), (0, 0.4, 0)]),
    ],
    ids=["viscam", "materialise", "one colour"],
)
def test_colours(tmp_path, title, attributes, expected):
    surface = only_surface(read(tmp_path, "a.stl", binary_stl(TRIANGLES, title, attributes)))
    assert_allclose(corners(surface, "colors")[:, 0, :3], linear(expected), rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BINARY[:-1], "header: it counts 2 triangles, and the file has room for 1"),
        (BINARY[:80] + b"\1" + BINARY[81:], "it counts 1 triangles, and the file has room for 2"),
        (BINARY[:80] + b"\xff\xff\xff\xff" + BINARY[84:], "it counts 4,294,967,295 triangles"),
        (binary_stl([TRIANGLES[0], [[math.nan] * 3] * 3]), "triangle 1: a coordinate"),
        (TEXT.replace("1.5", "1,5"), "line 5: 'vertex 1,5 0 0'"),
        (TEXT.replace("vertex 1.5 0 0", ""), "solid 'part': .*three vertices"),
        (TEXT.replace("endsolid part", ""), "solid 'part': it lacks its end"),
        (TEXT.encode("utf-16"), "UTF-8"),
        (b"", "no triangles"),
    ],
    ids=range(9),
)
def test_damage_is_named(tmp_path, content, message):
    with pytest.raises(AssetError, match=f"a.stl.*{message}"):
        read(tmp_path, "a.stl", content)
