"""A world with another up is the Y-up world, turned: the pictures are the same, and the numbers are the user's."""

import json

import numpy as np
import pytest
import trimesh
from vitrail.app.batch.views import Around
from vitrail.app.flags import parse_flags

import vitrail
from tests.support.car import write_car
from vitrail import Camera

# Where +X, +Y and +Z of a Y-up world go.
TURNS = {"z": np.column_stack([(1, 0, 0), (0, 0, 1), (0, -1, 0)]), "-y": np.diag((1, -1, -1))}
each_up = pytest.mark.parametrize("up", TURNS)
MAST = """<robot name="mast"> <link name="pole"> <visual> <origin xyz="0 1 2"/>
<geometry> <box size="1 2 4"/> </geometry> </visual> </link> </robot>"""


def as_transform(turn):
    transform = np.eye(4)
    transform[:3, :3] = turn
    return transform


def picture(main, up, sky):
    turn = TURNS.get(up, np.eye(3))
    with main.create_scene(up=up) as scene:
        scene.add_plane((6, 4))
        scene.add_cone(0.5, 1.5, base_color=(1, 0, 0)).position = turn @ (1, 0.75, 0)
        scene.add_box(abs(turn) @ (1, 2, 0.5), metallic=1, roughness=0.2).position = turn @ (-1, 1, 0)
        scene.add_light("directional").look_at(turn @ (0.2, -0.1, 1))
        scene.server.environment_set_fog(scene.environment, True, density=0.2, height=0.5, height_falloff=2)
        camera = Camera.look_at(turn @ (1, 2, 7), turn @ (0, 1, 0), up)
        look = {"environment": sky, "background": "environment", "environment_rotation": 40}
        return scene.render([camera, scene.frame_camera()], size=(48, 36), outputs=("color", "normal"), **look)


@pytest.mark.parametrize("sky", [pytest.param("studio", marks=pytest.mark.full), vitrail.ProceduralSky(sun_size=9)])
def test_sky_sun_fog_shapes_and_default_camera_all_turn(main, sky):
    usual = picture(main, "y", sky)
    for up, turn in TURNS.items():
        turned = picture(main, up, sky)
        assert np.mean(abs(turned.color.astype(int) - usual.color) > 2) < 0.003
        assert np.mean(abs(turned.normal - usual.normal @ turn.T) > 0.01) < 0.003


def test_one_render_can_have_another_up(one_main):
    def draw(scene, **options):
        return scene.render(size=(16, 12), background="environment", msaa=1, **options).color

    with one_main.create_scene() as usual, one_main.create_scene(up="z") as turned:
        for scene in (usual, turned):
            scene.add_mesh(np.eye(3), double_sided=True)
        before = draw(usual)
        np.testing.assert_array_equal(draw(usual, up="z"), draw(turned))
        np.testing.assert_array_equal(draw(usual), before)


@each_up
def test_the_zenith_of_a_panorama_is_up(one_main, up):
    panorama = np.zeros((16, 32, 3), np.float32)
    panorama[:8, :, 2] = panorama[8:, :, 0] = 1
    sky = one_main.rendering_server.sky_create(panorama)
    with one_main.create_scene(up=up) as scene:
        cameras = [Camera.look_at((0, 0, 0), TURNS[up] @ (0, rise, 0)) for rise in (1, -1)]
        frames = scene.render(cameras, size=(4, 4), environment=sky, background="environment", tonemap="linear")
    one_main.rendering_server.free_rid(sky)
    assert frames.color[:, 2, 2, :3].tolist() == [[0, 0, 255], [255, 0, 0]]


@pytest.mark.parametrize("name", ["part.glb", "part.stl"])
def test_a_mesh_file_keeps_its_coordinates_unless_told_what_is_up_in_it(one_main, tmp_path, name):
    trimesh.creation.box(bounds=(box := [(0, 1, 2), (1, 3, 5)])).export(path := tmp_path / name)
    with one_main.load_scene(path, up="z") as scene:
        np.testing.assert_allclose(scene.bounds, box)
        np.testing.assert_allclose(scene.add_file(path).bounds, box)
        stood = scene.add_file(path, up="y")
        np.testing.assert_allclose(stood.bounds, [(0, -5, 1), (1, -2, 3)])
        np.testing.assert_array_equal(stood.transform, np.eye(4))


def test_a_robot_has_its_own_coordinates_where_z_is_up_and_stands_in_the_others(one_main, tmp_path):
    (path := tmp_path / "mast.urdf").write_text(MAST)
    expected = {"z": [(-0.5, 0, 0), (0.5, 2, 4)], "y": [(-0.5, 0, -2), (0.5, 4, 0)], "-y": [(-0.5, -4, 0), (0.5, 0, 2)]}
    for up, bounds in expected.items():
        with one_main.load_scene(path, up=up) as scene:
            for node in (scene["mast"], scene.add_file(path), scene.add_file(path, up="z")):
                np.testing.assert_allclose(node.bounds, bounds, atol=1e-6)


@each_up
def test_a_saved_scene_is_upright_as_gltf_and_comes_back_as_it_was(one_main, tmp_path, up):
    with one_main.load_scene(write_car(tmp_path / "car.glb"), up=up) as scene:
        scene.add_cone().position = (1, 2, 3)
        scene.save(path := tmp_path / "saved.glb")
        np.testing.assert_allclose(trimesh.load(path).bounds, np.sort(scene.bounds @ TURNS[up], axis=0), atol=1e-5)
        with one_main.load_scene(path, up=up) as loaded:
            for each in (scene, loaded):
                each.seek(0.3)
            np.testing.assert_allclose(loaded.nodes[:-1].world_transforms, scene.nodes.world_transforms, atol=1e-6)


@each_up
def test_look_at_labels_and_discs_of_particles_follow(one_main, up):
    turn = TURNS[up]
    with one_main.create_scene(up=up) as scene:
        scene.add_particles(50, emission_shape="disc", emission_size=4, explosiveness=1, size=1e-3)
        scene.advance(0.1)
        sides = abs(np.ptp(scene.server.scenario_get_aabb(scene.scenario), axis=0) @ turn)
        assert sides[1] < 0.01 and sides[::2].min() > 3
        (node := scene.add_node()).look_at(turn @ (0, 0, -1))
        for each in (node, scene.add_label("Exit", billboard="y")):
            np.testing.assert_allclose(each.transform, as_transform(turn), atol=1e-12)


@each_up
def test_the_orbit_and_the_rings_of_batches_go_about_up(up):
    turn, box, poses = as_transform(TURNS[up]), np.array([(-1.0, -1, -1), (1, 1, 1)]), []
    for each in ("y", up):
        controller = vitrail.CameraController(Camera.framing(box, up=each), box, up=each)
        controller.orbit(0.7, 0.2)
        controller.fly(0.1, 0.2, 0.3)
        moved = controller.camera
        controller.update(vitrail.Controls((4, 4), pressed=frozenset([vitrail.Key.UP])), 0)
        controller.update(vitrail.Controls((4, 4)), 9)
        ring = Around(3, "ring", 20, 0, 45).cameras(box, [(4, 4)], "", each)
        poses.append([camera.transform for camera in (moved, controller.camera, *ring)])
    np.testing.assert_allclose(poses[1], turn @ poses[0], atol=1e-9)


@pytest.mark.full
def test_a_batch_takes_up(tmp_path):
    from vitrail.app.batch.command import run

    trimesh.creation.cone(1, 3).export(tmp_path / "cone.stl")
    assert run([str(tmp_path / "cone.stl"), "--out", str(tmp_path), "--up", "-y", "--resolution", "8x8", "-q"]) == 0
    frames = json.loads(next(tmp_path.rglob("transforms.json")).read_text())["frames"]
    poses = np.array([frame["transform_matrix"] for frame in frames])
    np.testing.assert_allclose(poses[:, 1, 1], -np.cos(np.radians(20)))


def test_a_wrong_up_is_refused(one_main):
    assert parse_flags(["a.stl", "--up", "-y"]).up == "-y"
    with pytest.raises(vitrail.UsageError, match="up"):
        one_main.create_scene(up="x")
