"""Files are read in this process, since a child costs a second. One test starts it."""

import mujoco
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image
from vitrail.app.batch.inputs import find_models
from vitrail.scene.formats import mjcf
from vitrail.scene.formats.source import Source
from vitrail.scene.scene import Scene

from vitrail import AssetError

ARM = """<mujoco> <!-- ---- a rule ---- --> <compiler assetdir="assets" texturedir="maps"/>
<include file="parts/assets.xml"/>
<worldbody> <light/> <geom type="plane" size="0 0 1" material="wood"/> <camera name="eye" pos="0 -3 1" euler="90 0 0"/>
<body name="upper" pos="0 0 1" euler="10 0 20">
  <joint name="shoulder" pos=".1 .2 0" axis="0 1 0" ref="30" range="0 90"/>
  <joint name="lift" type="slide" axis="1 0 1"/> <geom name="shell" type="mesh" mesh="shell"/>
  <body name="lower" pos="1 0 0"> <joint name="elbow"/> <geom name="tip" size=".1" pos=".5 0 0"/>
    <attach model="tool" body="blade" prefix="tool/"/> </body> </body> </worldbody> </mujoco>"""
ASSETS = """<mujoco> <asset> <mesh file="shell.stl"/> <texture type="2d" file="wood.png"/>
<material name="wood" texture="wood"/> <model name="tool" file="../tool/tool.xml"/> </asset> </mujoco>"""
TOOL = """<mujoco> <compiler meshdir="."/> <asset> <mesh file="shell.stl"/> </asset>
<worldbody> <body name="blade"> <geom name="edge" type="mesh" mesh="shell"/> </body> </worldbody> </mujoco>"""


@pytest.fixture
def arm(tmp_path):
    for folder in ("arm/assets", "arm/maps", "arm/parts", "arm/tool"):
        (tmp_path / folder).mkdir(parents=True)
    for name, text in (("arm.xml", ARM), ("parts/assets.xml", ASSETS), ("tool/tool.xml", TOOL)):
        (tmp_path / "arm" / name).write_text(text)
    for name, sides in (("assets", (0.1, 0.2, 0.3)), ("tool", (0.4, 0.5, 0.6))):
        trimesh.creation.box(sides).export(tmp_path / "arm" / name / "shell.stl")
    Image.new("RGB", (2, 2), "red").save(tmp_path / "arm/maps/wood.png")
    return tmp_path / "arm/arm.xml"


def test_joints_pose_it_as_mujoco_does(one_main, arm):
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_path(str(arm)))
    with one_main.create_scene(up="z") as scene:
        robot = scene.add_file(arm)
        assert robot.joints == pytest.approx({"shoulder": np.pi / 6, "lift": 0, "elbow": 0})
        assert robot.joints.limits["shoulder"] == pytest.approx((0, np.pi / 2))
        for positions in (data.qpos.copy(), (1, 0.3, -2)):
            data.qpos[:] = positions
            robot.joints.update(dict(zip(robot.joints, positions, strict=True)))
            mujoco.mj_forward(model, data)
            assert_allclose(robot["lower"].world_transform[:3, :3].ravel(), data.body("lower").xmat, atol=1e-9)
            for name in ("shell", "tip", "tool/edge"):
                assert_allclose(robot[name].world_transform[:3, 3], data.geom(name).xpos, atol=1e-9)
        sides = [sorted(np.ptp(robot[name].mesh_arrays()["positions"], axis=0)) for name in ("shell", "tool/edge")]
        assert_allclose(sides, [(0.1, 0.2, 0.3), (0.4, 0.5, 0.6)], atol=1e-6)
        assert scene.camera_nodes.names == ["eye"] and not len(scene.light_nodes)
        assert np.ptp(scene.bounds, axis=0).max() < 20


def test_it_reads_nothing_outside_its_folders(arm):
    (arm.parent / "assets/shell.stl").rename(arm.parents[1] / "private.stl")
    (arm.parent / "parts/assets.xml").write_text(ASSETS.replace("shell.stl", "../../private.stl"))
    with pytest.raises(AssetError, match="leads outside"):
        mjcf.read(Source(arm))


def test_a_missing_texture_is_magenta_unless_strict(one_main, arm, caplog):
    (arm.parent / "maps/wood.png").unlink()
    with Scene.from_model(one_main.rendering_server, mjcf.read(Source(arm))) as scene:
        image = scene.server.material_get_param(scene["geom 0"].materials[0], "base_color_map").texture
        assert scene.server.texture_2d_get(image)[0, 0, :3].tolist() == [255, 0, 255]
    assert "wood.png" in caplog.text
    with pytest.raises(AssetError, match=r"wood\.png"):
        mjcf.read(Source(arm, strict=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<package/>", "not <mujoco>"),
        ('<mujoco> <include file="bad.xml"/> </mujoco>', "includes itself"),
        ('<mujoco> <asset> <model file="bad.xml"/> </asset> </mujoco>', "includes itself"),
        ("<mujoco> <worldbody> <geom/> </worldbody> </mujoco>", "MuJoCo refuses it: size 0 must be positive"),
        ("<mujoco> <!-- \n --> <worldbody> </mujoco>", "line 2"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.xml").write_text(text)
    with pytest.raises(AssetError, match=message):
        mjcf.read(Source(tmp_path / "bad.xml"))


def test_a_batch_takes_only_the_xml_files_that_are_scenes(arm):
    (arm.parent / "package.xml").write_text("<package/>")
    names = [item.name for item in find_models([arm.parent]).models]
    assert [name for name in names if name.endswith(".xml")] == ["arm/arm.xml", "arm/tool/tool.xml"]
