import numpy as np
import pytest
from numpy.testing import assert_allclose
from vitrail.scene.references import Roots

from tests.support.gltf import Gltf
from tests.support.robots import ARM, joint, link, robot
from tests.support.surfaces import linear, only_surface, read, surfaces
from vitrail import AssetError

TRIANGLE = "v 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\n"
COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.5"/><up_axis>{}</up_axis></asset>
<library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="9">2 0 0 0 4 0 0 0 6</float_array>
<technique_common><accessor source="#a" count="3" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/>
</vertices><triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene id="s"><node id="n"><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def box_of(model):
    """Of all vertices, in the file's axes, whose Z is up."""
    points = []
    for node in np.flatnonzero(model.nodes.meshes >= 0):
        world, above = np.eye(4), node
        while above >= 0:
            world, above = model.nodes.transforms[above] @ world, model.nodes.parents[above]
        points += [
            s.positions @ world[:3, :3].T + world[:3, 3] for s in model.meshes[model.nodes.meshes[node]].surfaces
        ]
    points = np.concatenate(points)[:, [0, 2, 1]] * (1, -1, 1)
    return points.min(axis=0), points.max(axis=0)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def with_mesh(name, more=""):
    return robot(link("a", f'<mesh filename="{name}" {more}/>'))


@pytest.mark.parametrize(
    ("shape", "corner"),
    [
        ('<box size="2 4 6"/>', (1, 2, 3)),
        ('<sphere radius="2"/>', (2, 2, 2)),
        ('<cylinder radius="1" length="6"/>', (1, 1, 3)),
        ('<capsule radius="1" length="6"/>', (1, 1, 4)),
    ],
)
def test_primitives(tmp_path, shape, corner):
    assert_allclose(box_of(read(tmp_path, "a.urdf", robot(link("a", shape)))), [np.negative(corner), corner])


def test_roll_comes_before_pitch_and_yaw(tmp_path):
    write(tmp_path / "m.obj", TRIANGLE)
    origin = f'<origin xyz="10 0 0" rpy="{np.pi / 2} 0 {np.pi / 2}"/>'  # X goes to Y, Y to Z, and Z to X
    model = read(tmp_path, "a.urdf", robot(link("a", '<mesh filename="m.obj" scale="2 1 1"/>', origin)))
    assert_allclose(box_of(model), [(10, 0, 0), (13, 2, 2)], atol=1e-12)


@pytest.mark.parametrize("up", ["Y_UP", "Z_UP"])
def test_collada_keeps_its_unit_and_its_axes_as_in_ros(tmp_path, up):
    write(tmp_path / "m.dae", COLLADA.format(up))
    assert_allclose(box_of(read(tmp_path, "a.urdf", with_mesh("m.dae")))[1], (1, 2, 3), atol=1e-6)


def test_a_gltf_stands_up_and_keeps_its_material(tmp_path):
    file = Gltf()
    file.node(name="a", mesh=file.mesh(material=file.material()), translation=[0, 50, 0])
    file.save(tmp_path / "m.glb")
    red = '<material name="red"><color rgba="1 0 0 1"/></material>'
    model = read(tmp_path, "a.urdf", robot(link("a", '<mesh filename="m.glb"/>', red)))
    assert box_of(model)[0][2] >= 49 and only_surface(model).material.name != "red"
    assert model.nodes.names.count("a") == 1


@pytest.mark.parametrize("name", ["m.dae", "m.glb", "twins.obj"])
def test_a_mesh_without_a_material_takes_the_robots(tmp_path, name):
    write(tmp_path / "m.dae", COLLADA.format("Z_UP"))
    write(tmp_path / "twins.obj", TRIANGLE + "f 3 2 1\n")
    file = Gltf()
    file.node(mesh=file.mesh())
    file.save(tmp_path / "m.glb")
    red = '<material name="red"><color rgba="1 0 0 1"/></material>'
    model = read(tmp_path, "a.urdf", robot(link("a", f'<mesh filename="{name}"/>', red)))
    assert {surface.material.name for surface in surfaces(model)} == {"red"}


def test_materials_are_srgb_and_named_from_anywhere(tmp_path):
    write(tmp_path / "m.obj", TRIANGLE)
    mesh = '<mesh filename="m.obj"/>'
    model = read(
        tmp_path,
        "a.urdf",
        robot(
            link("a", mesh, '<material name="top"/>'),
            link("b", mesh, '<material name="local"/>'),
            link("c", mesh, '<material name="local"><color rgba="0 0 1 0.25"/></material>'),
            '<material name="top"><color rgba="1 0.5 0 1"/></material>',
        ),
    )
    top, local = (surface.material.parameters for surface in surfaces(model))  # b and c share their mesh
    assert_allclose(top["base_color"], (1, linear(0.5), 0, 1))
    assert local["base_color"] == (0, 0, 1, 0.25) and local["alpha_mode"] == "blend"


@pytest.mark.parametrize(
    ("urdf", "mesh"),
    [
        ("arm/a.urdf", "arm/meshes/m.obj"),
        ("arm/urdf/a.urdf", "arm/meshes/m.obj"),
        ("arm-main/urdf/a.urdf", "arm-main/meshes/m.obj"),
        ("robot/a.urdf", "robot/arm/meshes/m.obj"),
    ],
)
def test_a_package_is_found_by_the_folders_around(tmp_path, urdf, mesh):
    write(tmp_path / mesh, TRIANGLE)
    write(tmp_path / urdf, "")
    assert_allclose(box_of(read(tmp_path, urdf, with_mesh("package://arm/meshes/m.obj")))[1], (1, 2, 3))


def test_another_package_needs_a_root(tmp_path):
    write(tmp_path / "hand/meshes/m.obj", TRIANGLE)
    (tmp_path / "arm").mkdir()
    text = with_mesh("package://hand/meshes/m.obj")
    with pytest.raises(AssetError, match=r"link 'a'.*the package 'hand'.*root="):
        read(tmp_path, "arm/a.urdf", text)
    assert surfaces(read(tmp_path, "arm/a.urdf", text, roots=Roots(tmp_path)))


def test_a_mesh_may_read_no_more_than_its_robot(tmp_path):
    write(tmp_path / "arm/textures/m.obj", "mtllib ../../maps/m.mtl\nusemtl m\n" + TRIANGLE)
    write(tmp_path / "maps/m.mtl", "newmtl m\nKd 1 0 0\n")
    (tmp_path / "arm/urdf").mkdir()
    with pytest.raises(AssetError, match="leads outside"):
        read(tmp_path, "arm/urdf/a.urdf", with_mesh("../textures/m.obj"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (robot(link("a", '<sphere radius="1"/>', '<material><color rgba="255 128 0 1"/></material>')), "by 255"),
        (robot(link("a", '<sphere radius="1"/>')).replace("visual", "collision"), "shows nothing"),
    ],
)
def test_what_would_look_wrong_is_warned_of(tmp_path, caplog, text, message):
    read(tmp_path, "a.urdf", text)
    assert message in caplog.text


def test_what_simulators_add_is_passed_over(tmp_path):
    extra = '<gazebo><sensor:camera name="${x}"/></gazebo><transmission><joint name="elbow"/></transmission></robot>'
    assert len(read(tmp_path, "a.urdf", ARM.replace("</robot>", extra)).nodes.joints) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (robot(link("a"), link("a")), "another link has the same name"),
        (robot(link("a"), joint("j", "fixed", "a", "b")), "joint 'j': there is no link 'b'"),
        (robot(link("a"), link("b"), joint("j", "fixed", "a", "b"), joint("k", "fixed", "b", "a")), "form a loop"),
        (ARM.replace('<child link="right"', '<child link="left"'), "hangs from 'grip' already"),
        (ARM.replace('mimic joint="grip"', 'mimic joint="wrist"'), "mimics 'wrist'"),
        (ARM.replace('"continuous"', '"ball"'), "type 'ball'"),
        (ARM.replace("0 0 2", "0 0 0"), "axis is 0 0 0"),
        (ARM.replace("0.1 0.1 0.1", "0,1 0,1 0,1"), "link 'left': <box> has size=.*decimal point"),
        (ARM.replace("0.1 0.1 0.1", "${size}"), "xacro"),
        (with_mesh("a.urdf"), "is a robot"),
        (with_mesh("m.stl"), "link 'a': Cannot find the file 'm.stl'"),
        (ARM[:200], "line .*not valid XML"),
        ("<mujoco/>", "not <robot>"),
        (robot(), "no <link>"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(AssetError, match=message):
        read(tmp_path, "a.urdf", text)


@pytest.mark.parametrize("name", ["package:///m.obj", "package://m.obj"])
def test_a_package_without_a_name_is_the_robots_folder(tmp_path, name):
    write(tmp_path / "m.obj", TRIANGLE)
    assert_allclose(box_of(read(tmp_path, "a.urdf", with_mesh(name)))[1], (1, 2, 3))


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0"?>'])
def test_comments_that_only_tinyxml_takes_keep_the_numbers_of_lines(tmp_path, declaration):
    head = f"<!-- ---- A\nlicence ---- -->\n{declaration}\n"
    body = link("a", '<box size="2 4 6"/>')
    assert_allclose(box_of(read(tmp_path, "a.urdf", f"{head}<robot>{body}</robot>"))[1], (1, 2, 3))
    with pytest.raises(AssetError, match="line 4"):
        read(tmp_path, "a.urdf", head + "<robot> </link>")


def test_endless_limits_and_ball_joints(tmp_path):
    joints = """<joint name="j" type="revolute"> <parent link="a"/> <child link="b"/>
    <limit lower="-inf" upper="1.79769e+308"/> </joint>
    <joint name="k" type="spherical"> <parent link="b"/> <child link="c"/> </joint>"""
    model = read(tmp_path, "a.urdf", robot(*(f'<link name="{name}"/>' for name in "abc"), joints))
    assert [each.limits for each in model.nodes.joints.values()] == [(-np.inf, np.inf)]
