"""`face` counts triangles as the file or the arrays have them, however a reader sorts, skips and splits them."""

import zipfile

import numpy as np
import pytest
import trimesh
from trimesh.visual.material import MultiMaterial, SimpleMaterial

from tests.support.gltf import Gltf
from tests.support.mesh_files import binary_stl, ply
from tests.support.stage import place
from vitrail import Camera

# Triangle n lies in column n of the picture. The second has a corner that is no number.
TRIANGLES = np.array([[(n, -1, 0), (n + 1, -1, 0), (n + 0.5, 3, 0)] for n in range(5)])
BROKEN = TRIANGLES.copy()
BROKEN[1, 0, 0] = np.nan
INDICES = np.arange(15).reshape(5, 3).tolist()
VERTICES = "".join(f"{x} {y} {z}\n" for x, y, z in BROKEN.reshape(-1, 3).tolist())
OBJ_VERTICES = "".join(f"v {line}\n" for line in VERTICES.splitlines())


def obj(*statements):
    faces = (f"{each}\nf {a + 1} {b + 1} {c + 1}\n" for each, (a, b, c) in zip(statements, INDICES, strict=True))
    return OBJ_VERTICES + "".join(faces)


FILES = {
    "a.obj": obj("usemtl a", "", "usemtl b", "usemtl a", "usemtl b"),
    "a.stl": binary_stl(BROKEN.tolist()),
    "a.off": "OFF\n15 5 0\n" + VERTICES + "".join(f"3 {a} {b} {c}\n" for a, b, c in INDICES),
    "a.ply": ply(
        "binary_little_endian",
        vertex=("float x, float y, float z", BROKEN.reshape(-1, 3).tolist()),
        face=("list uchar int vertex_indices", [[each] for each in INDICES]),
    ),
    "a.usda": f"""#usda 1.0
(metersPerUnit = 1; upAxis = "Y")
def Mesh "M" {{
    point3f[] points = {[tuple(each) for each in TRIANGLES.reshape(-1, 3).tolist()]}
    int[] faceVertexCounts = [3, 3, 3, 3, 3]
    int[] faceVertexIndices = {list(range(15))}
    int[] holeIndices = [1]
    def GeomSubset "S" {{
        uniform token elementType = "face"
        uniform token familyName = "materialBind"
        int[] indices = [0, 3]
    }}
}}""",
}


def faces(scene, transform=None):
    camera = Camera.orthographic(place((2.5, 0, 5)) if transform is None else transform, 1)
    return scene.render(camera, size=(5, 1), outputs=("face",)).face[0].tolist()


def add(scene, path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return scene.add_file(path)


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.full] * ("usd" in name)) for name in FILES])
def test_skipped_and_regrouped_faces_keep_their_numbers(scene, tmp_path, name):
    if "usd" in name:
        pytest.importorskip("pxr")
    add(scene, tmp_path / name, FILES[name])

    assert faces(scene) == [0, -1, 2, 3, 4]


def test_each_object_of_an_obj_counts_its_own_and_a_polygon_counts_as_its_triangles(scene, tmp_path):
    text = obj("o a", "o b", "o a\nv 0 9 0\nv 1 9 0\nv 1 10 0\nv 0 10 0\nf 16 17 18 19", "o b", "o a")
    add(scene, tmp_path / "a.obj", text)

    assert faces(scene) == [0, -1, 3, 1, 4]


def test_the_triangles_of_a_3mf_keep_their_numbers_among_materials(scene, tmp_path):
    vertices = "".join(f'<vertex x="{x}" y="{-z}" z="{y}"/>' for x, y, z in TRIANGLES.reshape(-1, 3).tolist())
    groups = (2, 1), (1, 0), (2, 0), (1, 0), (2, 1)
    triangles = "".join(
        f'<triangle v1="{a}" v2="{b}" v3="{c}" pid="{group}" p1="{index}"/>'
        for (a, b, c), (group, index) in zip(INDICES, groups, strict=True)
    )
    bases = '<base name="a" displaycolor="#FF0000"/>' * 2
    with zipfile.ZipFile(tmp_path / "a.3mf", "w") as archive:
        archive.writestr(
            "3D/3dmodel.model",
            f"""<model unit="meter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"><resources>
            <basematerials id="1">{bases}</basematerials><basematerials id="2">{bases}</basematerials>
            <object id="3"><mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>
            </resources><build><item objectid="3"/></build></model>""",
        )
    scene.add_file(tmp_path / "a.3mf")

    assert faces(scene) == [0, 1, 2, 3, 4]


def test_twins_keep_their_numbers_on_each_side_and_in_later_primitives(load):
    file = Gltf()
    both_sides = file.material(doubleSided=True)
    twinned = [*INDICES[0], *INDICES[1], *INDICES[0][::-1], *INDICES[2]]
    lists = twinned, [*INDICES[3], *INDICES[4]]
    primitives = [file.primitive(TRIANGLES.reshape(-1, 3), each, material=both_sides) for each in lists]
    file.node(mesh=file.add("meshes", primitives=primitives))
    scene = load(file)

    assert faces(scene) == [0, 1, 3, 4, 5]
    assert faces(scene, place((2.5, 0, -5), facing=(0, 0, 1))) == [5, 4, 3, 1, 2]


def test_a_trimesh_keeps_its_numbers_until_its_triangles_are_others(scene):
    mesh = trimesh.Trimesh(TRIANGLES.reshape(-1, 3), INDICES, process=False)
    materials = MultiMaterial([SimpleMaterial(), SimpleMaterial()])
    mesh.visual = trimesh.visual.TextureVisuals(material=materials, face_materials=[1, 0, 1, 0, 1])
    root = scene.add_trimesh(mesh)
    node = root if root.mesh else root.children[0]
    assert faces(scene) == [0, 1, 2, 3, 4]

    node.update_mesh(positions=TRIANGLES[[3, 1]].reshape(-1, 3))
    assert faces(scene) == [0, 3, 2, 1, 4]
    node.update_mesh(indices=[(0, 1, 2)])
    assert faces(scene) == [1, -1, 2, 0, 3]
