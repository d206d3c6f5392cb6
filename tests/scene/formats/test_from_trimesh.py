import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial
from vitrail.scene.formats.from_trimesh import model_from_trimesh

from tests.support.image_files import noise
from tests.support.surfaces import areas, corners, linear, only_surface
from vitrail import UsageError


def convert(source):
    return only_surface(model_from_trimesh(source))


def test_a_box_stays_sharp_and_a_sphere_round():
    box, sphere = convert(trimesh.creation.box()), convert(trimesh.creation.icosphere(3))
    assert_allclose(corners(box, "normals"), 2 * areas(box)[:, None].repeat(3, axis=1), atol=1e-6)
    assert_allclose(sphere.normals, sphere.positions, atol=0.01)


def transformed(scale):
    return lambda mesh: mesh.apply_transform(
        trimesh.transformations.compose_matrix(scale, None, (1, 2, 3), (40, 50, 60))
    )


CHANGES = {
    "nothing": lambda mesh: None,
    "moved": transformed((3, 3, 3)),
    "stretched": transformed((1, 2, 1)),
    "flattened and mirrored": transformed((-4, 1, 0.2)),
    "inverted": lambda mesh: mesh.invert(),
}


@pytest.mark.parametrize("shape", ["box", "cylinder", "cone", "uv_sphere"])
@pytest.mark.parametrize("then", CHANGES)
def test_reading_vertex_normals_changes_nothing(shape, then):
    sizes = {"radius": 1, "height": 2} if shape in ("cylinder", "cone") else {}
    read, unread = (getattr(trimesh.creation, shape)(**sizes) for _ in range(2))
    assert read.vertex_normals.shape == read.vertices.shape
    for mesh in read, unread:
        CHANGES[then](mesh)
    assert_array_equal(corners(convert(read), "normals"), corners(convert(unread), "normals"))


def test_a_files_smooth_normals_are_kept_though_trimesh_would_make_the_same():
    box = trimesh.creation.box()
    box.vertex_normals = (box.vertices / np.sqrt(0.75)).astype(np.float32)
    surface = convert(box)
    assert_allclose(surface.normals, surface.positions / np.sqrt(0.75), atol=1e-6)


def test_given_normals_are_kept():
    mesh = trimesh.Trimesh(np.eye(3), [[0, 1, 2]], vertex_normals=np.eye(3), process=False)
    assert_array_equal(corners(convert(mesh), "normals"), [np.eye(3)])


@pytest.mark.parametrize("kind", ["vertex", "face"])
def test_colours(kind):
    mesh = trimesh.creation.box()
    setattr(mesh.visual, f"{kind}_colors", (255, 102, 0, 51))
    surface = convert(mesh)
    assert_allclose(np.unique(surface.colors, axis=0), [[1, linear(0.4), 0, 0.2]], rtol=1e-6)
    assert surface.material.parameters["alpha_mode"] == "blend"


@pytest.mark.parametrize("is_pbr", [False, True])
def test_textures(is_pbr):
    image = Image.fromarray(noise(3))
    look = {"material": PBRMaterial(baseColorTexture=image, roughnessFactor=0.25)} if is_pbr else {"image": image}
    visual = TextureVisuals(uv=[[0, 0], [1, 0], [0, 0.25]], **look)
    surface = convert(trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual, process=False))
    assert corners(surface, "uvs").tolist() == [[[0, 1], [1, 1], [0, 0.75]]]
    assert_array_equal(surface.material.parameters["base_color_map"].image.pixels, noise(3))
    assert surface.material.parameters.get("base_color", (1, 1, 1, 1)) == (1, 1, 1, 1)


def test_clouds_and_paths():
    cloud = convert(trimesh.PointCloud(np.eye(3), colors=255 * np.eye(3, dtype=np.uint8)))
    assert_array_equal(corners(cloud, "colors")[:, 0, :3], np.eye(3))
    path = trimesh.path.Path3D([trimesh.path.entities.Line([0, 1, 2])], np.eye(3), process=False)
    assert_array_equal(corners(convert(path)), np.eye(3)[[[0, 1], [1, 2]]])


def test_a_scene_keeps_its_hierarchy_and_shares_its_meshes():
    scene, shift = trimesh.Scene(), trimesh.transformations.translation_matrix((1, 2, 3))
    scene.add_geometry(trimesh.creation.box(), node_name="arm", geom_name="box")
    scene.graph.update("hand", "arm", matrix=shift, geometry="box")
    nodes = model_from_trimesh(scene).nodes
    assert (nodes.names, nodes.parents.tolist(), nodes.meshes.tolist()) == (["arm", "hand"], [-1, 0], [0, 0])
    assert_array_equal(nodes.transforms[1], shift)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("car.obj", "type str"),
        (trimesh.Trimesh(), "empty"),
        (trimesh.Trimesh(np.eye(3), [[0, 1, 3]], process=False), "outside 0 to 2"),
        (trimesh.Trimesh(np.eye(3) * np.nan, [[0, 1, 2]], process=False), "no number"),
    ],
)
def test_what_cannot_be_drawn_is_refused(source, message):
    with pytest.raises(UsageError, match=message):
        model_from_trimesh(source)


def test_normals_that_an_older_trimesh_carried_like_edges_count_as_its_own():
    cone, stretch = trimesh.creation.cone(radius=1, height=2), (1, 2, 0.5)
    carried = trimesh.util.unitize(cone.vertex_normals * stretch)
    read, unread = (
        trimesh.Trimesh(cone.vertices * stretch, cone.faces, vertex_normals=normals, process=False)
        for normals in (carried, None)
    )
    assert_array_equal(corners(convert(read), "normals"), corners(convert(unread), "normals"))
