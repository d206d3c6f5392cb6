"""MuJoCo's rays are the truth for ids and depth, and its own renderer for where textures lie."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.calls import python_lines
from vitrail import Camera, MujocoScene, UsageError

TETRAHEDRON = 'vertex="0 0 0 1 0 0 0 1 0 0 0 1" face="0 2 1 0 1 3 0 3 2 1 2 3"'
ORTHOGRAPHIC = 'projection="orthographic"' if hasattr(mujoco, "mjtProjection") else 'orthographic="true"'
ZOO = f"""<mujoco> <asset> <mesh name="tetrahedron" {TETRAHEDRON}/>
<hfield name="hills" nrow="3" ncol="4" size=".6 .4 .5 .2" elevation="0 1 0 .5 .2 .8 .3 0 1 0 .5 .4"/> </asset>
<worldbody> <light pos="0 0 4"/> <geom type="plane" size="0 0 1"/>
<geom type="plane" size="1 .5 1" pos="-2 2 1" euler="70 0 0"/>
<geom type="hfield" hfield="hills" pos="-2 -1 .3" euler="0 0 20"/>
<geom size="1" pos="2 2 1" group="3"/> <geom size="1" pos="0 2 1" rgba="1 0 0 0"/> <site size=".5" pos="0 -2 1"/>
<body name="eye" pos="0 0 1" euler="20 30 40"> <freejoint/> <geom name="eye" size=".4"/>
  <geom type="capsule" size=".2 .4" pos="1 0 0"/> <geom type="ellipsoid" size=".2 .3 .5" pos="-1 0 0"/>
  <geom type="cylinder" size=".3 .2" pos="0 1 0"/> <geom type="box" size=".2 .3 .4" pos="0 -1 0"/>
  <geom type="mesh" mesh="tetrahedron" pos="1 1 0"/> </body>
<camera name="eye" pos="0 -5 3" mode="targetbody" target="eye"/>
<camera name="calibrated" pos="0 -5 3" euler="65 0 0" resolution="80 60" sensorsize=".04 .03" focal=".04 .045"
  principalpixel="6 -4"/> <camera name="flat" pos="0 -5 3" euler="65 0 0" {ORTHOGRAPHIC} fovy="4"/>
</worldbody> </mujoco>"""
AMBIENT = '<visual> <headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/> </visual>'


def compiled(world, assets="", visual=""):
    xml = f"<mujoco> {visual} <asset>{assets}</asset> <worldbody>{world}</worldbody> </mujoco>"
    return mujoco.MjModel.from_xml_string(xml)


def stepped(model, spin=0.0):
    data = mujoco.MjData(model)
    data.qvel[:] = spin
    mujoco.mj_step(model, data, nstep=50)
    return data


def cast(model, data, camera, size):
    """MuJoCo's geom + 1 and depth, for each pixel."""
    pixels = np.stack(np.meshgrid(*map(np.arange, size)), axis=-1).reshape(-1, 2)
    starts, ends = (camera.unproject(pixels, np.full(len(pixels), depth), size) for depth in (0, 1))
    geom, groups, hits = np.zeros(1, np.int32), np.array([1, 1, 1, 0, 0, 0], np.uint8), []
    for start, end in zip(starts, ends, strict=True):
        depth = mujoco.mj_ray(model, data, start, end - start, groups, True, -1, geom)
        hits.append((geom[0] + 1, max(depth, 0)))
    return np.transpose(hits).reshape(2, *size[::-1])


def color_at(sim, point, normal):
    camera = Camera.look_at(np.add(point, np.multiply(normal, 2)), point, up=(3, 5, 1), fov_y=0.1)
    return sim.render(camera, size=(3, 3), msaa=1).color[1, 1, :3]


@pytest.mark.parametrize("camera", ["eye", "calibrated", "flat", None])
@pytest.mark.usefixtures("one_fine_raster")
def test_ids_and_depth_are_those_of_mujocos_rays(one_main, camera):
    data = stepped(model := mujoco.MjModel.from_xml_string(ZOO), spin=1)
    with MujocoScene(one_main, model, segments=96) as sim:
        sim.update(data)
        frame = sim.render(camera, size=(80, 60), outputs=("depth", "id"))
    ids, depths = cast(model, data, frame.camera, (80, 60))
    beyond = depths > 1024 * model.stat.extent  # where an endless plane ends
    ids[beyond], depths[beyond] = 0, 0
    assert set(ids.ravel()) - {0} == {1, 2, 3, 6, 7, 8, 9, 10, 11}
    assert np.mean(frame.id != ids) < 0.002
    assert np.quantile(abs(frame.depth - depths) / depths.clip(1), 0.99) < 1e-3


def test_cameras_are_mujocos(one_main):
    data, view = stepped(model := mujoco.MjModel.from_xml_string(ZOO)), mujoco.MjvScene(model, 99)
    mujoco.mjv_defaultFreeCamera(model, free := mujoco.MjvCamera())
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, free, mujoco.mjtCatBit.mjCAT_ALL, view)
    with MujocoScene(one_main, model) as sim:
        sim.update(data)
        pose = sim.render(size=(4, 4), outputs=("id",)).camera.transform
        assert_allclose(pose[:3, 3], (view.camera[0].pos + view.camera[1].pos) / 2, atol=1e-5)
        assert_allclose(pose[:3, 1:3].T, (view.camera[0].up, -view.camera[0].forward), atol=1e-6)
        assert_allclose(
            sim.render(0, size=(4, 4), outputs=("id",)).camera.transform[:3, :3].ravel(), data.cam_xmat[0], atol=1e-12
        )
        # MuJoCo's manual: principalpixel = ((W - 1) / 2 - cx, (H - 1) / 2 - cy).
        K = sim.render("calibrated", outputs=("id",)).camera.intrinsics()
        assert_allclose(K, [(80, 0, 33.5), (0, 90, 33.5), (0, 0, 1)], atol=1e-4)


# Read off mujoco.Renderer 4.2, with texrepeat="0.8 0.6": a point, its normal, and the UVs without and with texuniform.
MAPPINGS = {
    'type="plane" size="2 3 1"': ((-1.5, -2.9, 0), (0, 0, 1), (0.1, 0.59), (0.2, 0.77)),
    'type="plane" size="0 0 1"': ((0.5, 0.1, 0), (0, 0, 1), (0.7, 0.47), (0.7, 0.47)),
    'type="plane" size="2 0 1"': ((-1.5, 0.1, 0), (0, 0, 1), (0.6, 0.47), (0.7, 0.47)),
    'type="box" size=".5 .25 .75"': ((-0.5, 0.1, 0.45), (-1, 0, 0), (0.56, 0.12), (0.28, 0.03)),
    'size=".5"': ((-0.125, 0.385, 0.294), (-0.25, 0.77, 0.59), (0.24, 0.18), (0.12, 0.09)),
    'type="cylinder" size=".5 1"': ((0.1, 0.2, 1), (0, 0, 1), (0.48, 0.42), (0.24, 0.21)),
    'type="capsule" size=".5 1"': ((-0.125, 0.385, 1.294), (-0.25, 0.77, 0.59), (0.24, 0.36), (0.12, 0.18)),
    'type="mesh" mesh="mapped"': ((0.3, 0.2, 0), (0, 0, -1), (0.24, 0.12), (0.1, 0.085)),
}


@pytest.mark.parametrize("geom", MAPPINGS)
def test_a_flat_texture_lies_as_in_mujoco(one_main, geom):
    point, normal, *expected = MAPPINGS[geom]
    for uniform, uv in zip(("false", "true"), expected, strict=True):
        assets = f"""<mesh name="mapped" {TETRAHEDRON} texcoord="0 0 1 0 0 1 1 1"/>
        <texture name="t" type="2d" builtin="flat" width="256" height="256"/>
        <material name="m" texture="t" texrepeat=".8 .6" texuniform="{uniform}"/>"""
        model = compiled(f'<geom {geom} material="m"/>', assets, AMBIENT)
        model.tex_data.reshape(256, 256, 3)[..., :2] = np.stack(np.meshgrid(np.arange(256), np.arange(256)), axis=-1)
        with MujocoScene(one_main, model) as sim:
            assert_allclose(color_at(sim, point, normal)[:2] / 256, uv, atol=0.015)


def cube_coordinates(x, y, z):
    """Face, s and t, by the table in OpenGL's specification."""
    face = int(np.argmax((x, -x, y, -y, z, -z)))
    s, t = ((-z, -y), (z, -y), (x, z), (x, -z), (x, -y), (-x, -y))[face]
    return face, *(0.5 + 0.5 * np.array((s, t)) / max(abs(x), abs(y), abs(z)))


def test_cube_textures_and_the_skybox(one_main):
    assets = """<texture name="t" type="skybox" builtin="gradient" width="64"/>
    <material name="m" texture="t" texuniform="true"/>"""
    model = compiled('<geom type="box" size=".5 .3 .8" material="m"/>', assets, AMBIENT)
    faces, t, s = np.indices((6, 64, 64))
    model.tex_data[:] = np.stack((50 * faces, 4 * s + 2, 4 * t + 2), axis=-1).ravel()
    with MujocoScene(one_main, model) as sim:
        for direction in np.random.default_rng(1).normal(size=(12, 3)):
            shares = abs(direction) / (0.5, 0.3, 0.8)
            normal = np.sign(direction) * (shares == shares.max())
            face, s, t = cube_coordinates(*direction)
            assert_allclose(color_at(sim, direction / shares.max(), normal), (50 * face, 256 * s, 256 * t), atol=7)
            face, s, t = cube_coordinates(*direction[[0, 2, 1]] * (1, 1, -1))
            assert_allclose(color_at(sim, 99 * direction, -direction), (50 * face, 256 * s, 256 * t), atol=5)


def test_light_shade_and_distance_are_about_as_bright_as_by_mujocos_sums(one_main):
    world = """<light pos="0 0 4" diffuse=".5 .5 .5" specular="0 0 0" exponent="0"/>
    <geom type="plane" size="3 3 1" rgba=".8 .6 .4 1"/>
    <geom type="box" size=".2 .2 .01" pos="-.5 0 2.5" rgba=".8 .6 .4 1"/>"""
    visual = '<visual> <headlight ambient=".2 .2 .2" diffuse=".3 .3 .3" specular="0 0 0"/> </visual>'
    with MujocoScene(one_main, compiled(world, visual=visual)) as sim:
        slant = (0, 0.66, 0.75)
        for point, lamp in ((1, 0, 0), 0.97), ((-1.3, 0, 0), 0), ((-0.5, 0, 2.51), 0.95):
            expected = 255 * np.multiply((0.8, 0.6, 0.4), 0.2 + 0.3 * 0.75 + 0.5 * lamp)
            assert_allclose(color_at(sim, point, slant), expected, atol=9)


def test_a_skin_follows_its_bodies_and_sites_can_show(one_main):
    skin = """<skin vertex="0 0 0 1 0 0 0 1 0" face="0 1 2" inflate=".1">
    <bone body="a" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/>
    <bone body="b" bindpos="0 0 0" bindquat="1 0 0 0" vertid="1" vertweight="3"/> </skin>"""
    model = compiled('<body name="a"/> <body name="b" mocap="true"/> <site size=".5" pos="0 9 0"/>', skin)
    data = mujoco.MjData(model)
    data.mocap_pos[0] = (4, 0, 0)
    mujoco.mj_forward(model, data)
    with MujocoScene(one_main, model, site_groups=[0]) as sim:
        sim.update(data)
        assert_allclose(sim.scene["skin 0"].bounds, [(0, 0, 0.1), (4, 1, 0.1)], atol=1e-6)
        assert_allclose(sim.scene["site 0"].bounds[:, 1], (8.5, 9.5), atol=1e-6)


def test_each_world_is_its_own_simulation(one_main):
    model, options = mujoco.MjModel.from_xml_string(ZOO), {"size": (32, 24), "outputs": ("color", "id"), "msaa": 1}
    datas = [stepped(model, spin) for spin in (0, 3, -6)]
    with MujocoScene(one_main, model, worlds=3) as many, MujocoScene(one_main, model) as one:
        many.update(datas)
        for data, frame in zip(datas, many.render("eye", shadows=False, **options), strict=True):
            one.update(data)
            alone = one.render("eye", shadows=False, **options)
            assert_array_equal(frame.id, alone.id)
            assert_allclose(frame.color, alone.color, atol=2)


def test_update_costs_no_python_for_each_geom_or_world(one_main):
    lines = []
    for count in (2, 40):
        model = compiled("".join(f'<geom size="{1 + each}" rgba="{each / 40} 0 0 1"/>' for each in range(count)))
        with MujocoScene(one_main, model, worlds=count) as sim:
            datas = [stepped(model)] * count
            lines.append(python_lines(lambda sim=sim, datas=datas: sim.update(datas)))
            assert len({node.mesh for node in sim.geoms}) == 1
    assert lines[1] - lines[0] < (40 - 2) / 2


def test_update_follows_the_models_sizes_and_colours_and_keeps_the_programs_tints(one_main):
    model = compiled('<geom type="box" size="1 1 1"/> <geom size="1"/> <geom size="1"/>')
    with MujocoScene(one_main, model, worlds=2) as sim:
        sim.worlds[sim.geoms[1]].tints = np.eye(3)[:2]
        model.geom_size[0], model.geom_rgba[0], model.geom_rgba[2, 3] = (1, 2, 3), (0, 0, 1, 1), 0
        sim.update(stepped(model))
        assert_allclose(sim.geoms[0].bounds[1], (1, 2, 3))
        assert_allclose(sim.worlds[sim.geoms].tints[1, :2], [(0, 0, 1), (0, 1, 0)])
        assert sim.worlds[sim.geoms].visible.tolist() == [[True, True, False]] * 2


@pytest.mark.parametrize("worlds", [None, 2])
def test_a_randomised_model_looks_as_in_a_new_scene(one_main, worlds):
    model = compiled("""<light pos="0 0 4"/> <light pos="1 0 2"/> <geom type="plane" size="3 3 1"/>
    <site size=".5"/> <camera name="top" pos="0 0 3"/>""")
    options = {"size": (16, 16), "msaa": 1, "shadows": False}
    with MujocoScene(one_main, model, worlds=worlds, site_groups=[0]) as sim:
        sim.update(data := stepped(model))
        model.light_diffuse[0], model.light_cutoff[0], model.light_active[1] = (0.9, 0.5, 0.1), 20, False
        model.vis.headlight.ambient, model.site_rgba[0], model.cam_fovy[0] = (0.1, 0.2, 0.4), (0, 1, 0, 1), 90
        sim.update(data)
        frame = sim.render("top", **options)
    with MujocoScene(one_main, model, site_groups=[0]) as new:
        assert abs(frame.color.astype(int) - new.render("top", **options).color).max() <= 2
    assert frame.cameras[-1].fov_y == 90


WARDROBE = """<texture name="sky" type="skybox" builtin="gradient" rgb1="0 0 1" width="8"/>
<texture name="flat" type="2d" builtin="checker" rgb1="1 0 0" width="8" height="8"/>
<texture name="cube" builtin="checker" rgb1="0 1 0" width="8"/> <material name="flat" texture="flat" texrepeat="2 2"/>
<material name="cube" texture="cube"/> <material name="lamp" emission=".6" rgba="0 0 1 1"/>
<skin vertex="-1 -2 1 1 -2 1 0 -1 1" texcoord="0 0 1 0 0 1" face="0 1 2">
<bone body="bone" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/> </skin>"""
DRESSED = """<geom type="plane" size="2 2 1" material="flat"/> <geom type="box" size=".5 .5 .5" pos="-1 0 1"/>
<geom size=".5" pos="1 0 1" rgba="1 1 0 .6"/> <site size=".5" pos="0 1 1" material="lamp"/> <body name="bone"/>
<camera name="top" pos="0 0 4" fovy="70"/>"""


@pytest.mark.parametrize("worlds", [None, 2])
def test_new_materials_opacities_and_textures_look_as_in_a_new_scene(one_main, caplog, worlds):
    data = stepped(model := compiled(DRESSED, WARDROBE))
    options = {"size": (24, 24), "msaa": 1, "shadows": False}
    with MujocoScene(one_main, model, worlds=worlds, site_groups=[0]) as sim:
        sim.update(data)
        before = sim.render("top", **options).color
        for array, index, value, texture in (
            (model.geom_matid, 1, 1, None),
            (model.geom_matid, 1, 0, None),
            (model.skin_matid, 0, 0, None),
            (model.skin_rgba, 0, (0, 1, 1, 1), None),
            (model.geom_rgba, (1, 3), 0.3, None),
            (model.geom_rgba, (2, 3), 1, None),
            (model.mat_rgba, 2, (1, 0, 0, 1), None),
            (model.mat_texrepeat, 0, (1, 3), None),
            (model.tex_data, slice(model.tex_adr[1], model.tex_adr[2], 3), 40, 1),
            (model.tex_data, slice(0, model.tex_adr[1], 3), 200, 0),
            (model.mat_texid, (0, 1), 2, None),
            (model.geom_matid, 0, -1, None),
        ):
            array[index] = value
            sim.update(data) if texture is None else sim.update_texture(texture)
            now = sim.render("top", **options).color.astype(int)
            with MujocoScene(one_main, model, site_groups=[0]) as new:
                assert abs(now - new.render("top", **options).color).max() <= 2
            assert abs(now - before).max() > 10, (index, value)
            before = now
    assert not caplog.text


def test_geoms_that_get_a_material_in_turn_share_it_and_old_meshes_are_freed(one_main):
    data = stepped(model := compiled('<geom size="1"/>' * 3 + '<body name="bone"/>', WARDROBE))
    with MujocoScene(one_main, model) as sim:
        first = sim.geoms[0].mesh
        for geom in range(3):
            model.geom_matid[geom] = 0
            sim.update(data)
        assert len({node.materials for node in sim.geoms}) == 1
        assert not sim.scene.server.rids_are_alive([first])[0]
        model.geom_matid[0] = 3
        with pytest.raises(UsageError, match=r"matid of 3\. Set one below 3"):
            sim.update(data)


def test_a_new_material_is_no_motion(one_main):
    world = '<geom type="box" size="1 1 1"/> <body name="bone"/> <camera name="top" pos="0 0 4"/>'
    data = stepped(model := compiled(world, WARDROBE))
    with MujocoScene(one_main, model) as sim:
        for material, expected in (0, 0), (1, np.nan):  # a cube map cuts the triangles anew
            before, model.geom_matid[0] = sim.snapshot("top"), material
            sim.update(data)
            flow = sim.render("top", size=(8, 8), outputs=("flow",), flow_to=before).flow
            assert_allclose(flow[4, 4], expected, atol=1e-3)


@pytest.mark.usefixtures("one_fine_raster")
def test_an_sdf_has_its_surface(one_main):
    plugin = """<extension> <plugin plugin="mujoco.sdf.torus"> <instance name="ring">
    <config key="radius1" value=".35"/> <config key="radius2" value=".15"/> </instance> </plugin> </extension>"""
    geom = '<geom type="sdf" mesh="ring" pos="1 2 3" euler="90 0 0"> <plugin instance="ring"/> </geom>'
    data = stepped(model := compiled(geom, '<mesh name="ring"> <plugin instance="ring"/> </mesh>', plugin))
    with MujocoScene(one_main, model) as sim:
        frame = sim.render(Camera.look_at((1.5, 0.5, 3.5), (1, 2, 3), "z"), size=(40, 30), outputs=("depth", "id"))
    x, y, z = (
        frame.camera.unproject(np.argwhere(frame.id)[:, ::-1], frame.depth[frame.id > 0], (40, 30)) - (1, 2, 3)
    ).T
    assert len(x) > 200 and np.mean(frame.id != cast(model, data, frame.camera, (40, 30))[0]) < 0.01
    assert_allclose(np.hypot(np.hypot(x, z) - 0.35, y), 0.15, atol=1e-3)


@pytest.mark.parametrize("worlds", [None, 2])
def test_flow_between_two_updates(one_main, worlds):
    world = '<body mocap="true"> <geom type="box" size="1 1 1"/> </body> <camera name="top" pos="0 0 3" fovy="90"/>'
    data = stepped(model := compiled(world))
    with MujocoScene(one_main, model, worlds=worlds) as sim:
        before = sim.snapshot("top")
        data.mocap_pos[0, 0] = 0.5
        mujoco.mj_forward(model, data)
        sim.update(data)
        flow = sim.render("top", size=(8, 8), outputs=("flow",), flow_to=before).flow
    assert_allclose(flow[..., 4, 4, :] - (-1, 0), 0, atol=1e-4)  # half a metre at 2 m, with a focal length of 4


def test_mistakes(one_main):
    model = mujoco.MjModel.from_xml_string(ZOO)
    (diverged := stepped(model)).geom_xpos[-1] = np.nan
    with MujocoScene(one_main, model, worlds=2) as sim:
        for data, message in (
            (np.array([stepped(model), diverged]), "number 1 has poses that are not finite"),
            (mujoco.MjData(model), "mj_forward"),
            (stepped(compiled("")), "another model"),
            ([stepped(model), stepped(compiled(""))], "another model"),
            ([stepped(model)] * 3, "3 MjData for 2 worlds"),
            (model, "Pass a mujoco.MjData"),
            (type("Data", (), {"__module__": "mujoco.mjx._src.types"})(), r"mjx\.get_data.*mj_camlight"),
        ):
            with pytest.raises(UsageError, match=message):
                sim.update(data)
        with pytest.raises(UsageError, match="Try 'calibrated'"):
            sim.render("calibrate")


@pytest.mark.parametrize("worlds", [None, 2])
def test_a_list_of_cameras_by_name_and_number(one_main, worlds):
    cameras = '<camera name="low" pos="0 0 2"/> <camera pos="0 0 3"/>'
    with MujocoScene(one_main, compiled(f'<geom name="low" type="box" size="9 9 1"/> {cameras}'), worlds=worlds) as sim:
        if worlds is None:
            with pytest.raises(UsageError, match="headlight"):
                sim.render(["low", 1])
            sim.headlight.visible = False
        assert_allclose(sim.render([1, "low"], size=(2, 2), outputs=("depth",)).depth[:, 0, 0], (2, 1), rtol=1e-5)
