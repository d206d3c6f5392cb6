import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.calls import python_lines
from tests.support.car import write_car
from tests.support.robots import ARM
from vitrail import Camera, CameraPoses, UsageError

ABOVE = Camera.orthographic(Camera.look_at((0, 0, 5), (0, 0, 0)).transform, height=8)
SIZE = (8, 8)  # so a pixel is a metre


def yard(main):
    scene = main.create_scene(up="z")
    scene.add_node("freed").free()
    scene.add_plane(6, name="floor", roughness=1, metallic=0)
    scene.add_box(1, name="box", unlit=True).position = (0.5, 0.5, 1)
    scene.add_light("directional", name="sun", intensity=1)
    scene.add_camera(ABOVE, name="eye")
    scene.set_environment(None, tonemap="linear")
    return scene


def test_each_world_is_the_scene_with_its_own_values(main):
    places, tints = [(-1.5, 0.5, 1), (0.5, 2.5, 2), (1.5, -1.5, 1)], np.eye(3)
    backgrounds, strengths, slants = 1 - np.eye(3), [1, 2, 3], [(30, 0, 0), (0, 40, 0), (-20, 0, 0)]
    options = {"size": (32, 32), "outputs": ("color", "depth", "id"), "shadows": True, "msaa": 1}
    with yard(main) as scene:
        worlds = scene.replicate(3)
        worlds["box"].positions, worlds["box"].tints, worlds.backgrounds = places, tints, backgrounds
        worlds["sun"].light_intensities, worlds["sun"].rotations_degrees = strengths, slants
        worlds["eye"].positions[:, 2] = 5, 6, 7
        frames = worlds.render("eye", **options)
        for index, frame in enumerate(frames):
            scene["box"].position, scene["box"].tint = places[index], tints[index]
            scene["sun"].rotation_degrees, scene["eye"].position[2] = slants[index], 5 + index
            scene.server.light_set_param(scene["sun"].light, "intensity", strengths[index])
            alone = scene.render("eye", background=backgrounds[index], **options)
            assert_array_equal(frame.id, alone.id)
            assert_allclose(frame.depth, alone.depth, atol=1e-5)
            assert np.mean(abs(frame.color.astype(int) - alone.color) > 2) < 0.03  # the edges of shadows
            assert (frame.id == scene["box"].id).sum() == 16
            assert frame.color[0, 0].tolist() == [*255 * backgrounds[index], 255]


def test_the_worlds_share_meshes_and_draws_and_cost_no_python_each(one_main):
    server, random, lines, draws = one_main.rendering_server, np.random.default_rng(0), [], []
    with yard(one_main) as scene:
        before = server.get_rid_counts()
        for count in (8, 64):
            with scene.replicate(count) as worlds:

                def step(worlds=worlds, count=count):
                    worlds[scene.nodes].positions += random.random((count, 4, 3)) / 1000
                    worlds[["floor", "box"]].tints = random.random((count, 2, 3))
                    worlds["sun"].light_colors = worlds.backgrounds = worlds.ambient_colors = random.random((count, 3))

                lines.append(python_lines(step))
                worlds.render("eye", size=SIZE, msaa=1)
                draws.append(server.get_rendering_info().draw_calls)
                assert all(server.get_rid_counts()[kind] == before[kind] for kind in ("mesh", "material"))
    assert lines[1] - lines[0] < (64 - 8) / 2 and draws[0] == draws[1]


def test_ambient_light_and_exposure_by_world_and_what_beats_them(one_main):
    with yard(one_main) as scene, scene.replicate(2) as worlds:
        worlds["sun"].visible = worlds["box"].visible = False
        worlds.ambient_colors, worlds.exposures = [(0.5, 0, 0), (0, 0.25, 0)], [1, 3]
        floor = lambda **look: worlds.render(ABOVE, size=SIZE, outputs=("hdr",), **look).hdr[:, 4, 4, :3]  # noqa: E731
        assert_allclose(floor(), [(0.5, 0, 0), (0, 0.75, 0)], atol=0.02)
        assert_allclose(floor(exposure=2), [(1, 0, 0), (0, 0.5, 0)], atol=0.02)
        worlds.exposures[0], worlds.ambient_colors = 4, (0.25, 0, 0)
        assert_allclose(floor()[:, 0], [1, 0.75], atol=0.02)
        worlds.exposures = None
        assert_allclose(floor()[:, 0], 0.25, atol=0.02)


def test_copies_of_an_environment_read_back_and_are_edited_alone(one_main):
    server = one_main.rendering_server
    source, *copies = (server.environment_create() for _ in range(3))
    server.environment_set_tonemap(source, "aces", 2)
    server.environments_copy(copies, source, backgrounds=[(1, 0, 0), (0, 1, 0)], sky_rotations=[10, 20])
    server.environment_set_glow(copies[0], True)
    found = [(it.background, it.sky_rotation, it.exposure, not it.glow) for it in map(server.environment_get, copies)]
    server.free_rids([source, *copies])
    assert found == [((1, 0, 0, 1), 10, 2, False), ((0, 1, 0, 1), 20, 2, True)]


def test_cameras_for_all_or_for_each(one_main):
    with yard(one_main) as scene, scene.replicate(2) as worlds:
        higher = Camera.look_at((0, 0, 9), (0, 0, 0))
        for cameras, depths in (
            (ABOVE, [5, 5]),
            ([ABOVE, higher], [5, 9]),
            (CameraPoses(ABOVE, [higher.transform, ABOVE.transform]), [9, 5]),
        ):
            assert_allclose(worlds.render(cameras, size=SIZE, outputs=("depth",)).depth[:, 5, 2], depths, rtol=1e-5)
        assert_array_equal(worlds.render(size=SIZE, outputs=("id",)).id[1], scene.render(size=SIZE, outputs=("id",)).id)
        with pytest.raises(UsageError, match="3 cameras for 2 worlds"):
            worlds.render([ABOVE] * 3)


def test_joints_by_world(one_main, tmp_path):
    (tmp_path / "arm.urdf").write_text(ARM)
    with one_main.create_scene(up="z") as scene:
        arm, angles = scene.add_file(tmp_path / "arm.urdf"), np.array([0.1, 0.7, 2])
        worlds = scene.replicate(3)
        worlds[arm].joints.update({"shoulder": angles, "elbow": 0.5, "grip": angles})
        hands = np.exp(1j * angles) + np.exp(1j * (angles + 0.5))
        assert_allclose(worlds["hand"].world_transforms[:, :2, 3], np.column_stack([hands.real, hands.imag]))
        assert_allclose(worlds[arm].joints["twin"], -0.25 - angles)
        assert arm.joints["shoulder"] == 0


def test_animations_by_world(one_main, tmp_path):
    with one_main.load_scene(write_car(tmp_path / "car.glb")) as scene:
        worlds = scene.replicate(2)
        (players := worlds["Body"].animation).play("Drive")
        players.time = [0.1, 0.2]
        worlds.advance(0.1)
        for time, transforms in zip((0.2, 0.3), worlds[scene.nodes].world_transforms, strict=True):
            scene.seek(time, "Drive")
            assert_allclose(transforms, scene.nodes.world_transforms, atol=1e-6)


def test_skins_by_world(one_main, shared):
    with one_main.load_scene(next(shared.rglob("Fox.glb"))) as scene:
        worlds, options = scene.replicate(8), {"size": (32, 32), "outputs": ("depth",)}
        (players := worlds[scene.nodes[0]].animation).play("Run")
        players.time = times = np.linspace(0, 0.7, 8)
        depths = worlds.render(camera := scene.frame_camera(), **options).depth
        for index in (2, 5):
            scene.seek(times[index], "Run")
            assert np.mean(abs(depths[index] - scene.render(camera, **options).depth) > 0.1) < 0.005
        assert np.mean(abs(depths[2] - depths[5]) > 0.1) > 0.02


def test_mistakes_change_nothing(one_main):
    with yard(one_main) as scene:
        worlds = scene.replicate(2)
        with pytest.raises(UsageError, match=r"Pass shape \(2, 4, 3\)"):
            worlds[scene.nodes].positions = np.zeros((3, 4, 3))
        with pytest.raises(UsageError, match="backgrounds"):
            worlds.backgrounds = [(0, 0, 0), (0, 0, np.nan)]
        assert worlds.backgrounds is None
        with pytest.raises(UsageError, match="'box' has no light"):
            worlds[["sun", "box"]].light_colors = (1, 0, 0)
        with pytest.raises(UsageError, match="added after"):
            worlds[scene.add_node()]
        with pytest.raises(UsageError, match="number of worlds"):
            scene.replicate(10**9)
        with pytest.raises(AttributeError):
            worlds.background = (0, 0, 0)
        boxes = worlds["box"]
    for use in (worlds.render, lambda: boxes.positions, lambda: worlds["box"]):
        with pytest.raises(UsageError, match="worlds have been freed"):
            use()


def test_a_camera_is_found_by_a_name_that_its_link_has_too(one_main):
    options = {"size": SIZE, "outputs": ("depth",)}
    with yard(one_main) as scene:
        camera = scene.add_camera(ABOVE, name="box", parent="box")
        assert_allclose(scene.render("box", **options).depth[5, 2], 6, rtol=1e-5)
        worlds = scene.replicate(2)
        worlds[camera].positions[:, 2] = 6, 7
        assert_allclose(worlds.render("box", **options).depth[:, 5, 2], (7, 8), rtol=1e-5)
        assert_allclose(worlds.render(["eye", "box"], **options).depth[:, 5, 2], (5, 8), rtol=1e-5)
        with pytest.raises(UsageError, match=r"'floor' has no camera\. Choose from 'eye', 'box'"):
            worlds.render("floor")


def test_making_worlds_costs_no_python_for_each(one_main):
    with yard(one_main) as scene:
        one_main.rendering_server.light_set_param(scene["sun"].light, "intensity", 3)
        scene.replicate(200).free()  # so that no table grows meanwhile
        few, many = (python_lines(lambda count=count: scene.replicate(count)) for count in (4, 100))
        assert many - few < (100 - 4) / 2
        suns = scene.replicate(3)["sun"]
        suns.light_intensities[1] = 5
        assert suns.light_intensities.tolist() == [3, 5, 3]


def test_worlds_and_copies_keep_layers_and_shadow_casting(one_main):
    server, options = one_main.rendering_server, {"size": SIZE, "outputs": ("hdr",)}
    with yard(one_main) as scene, one_main.create_scene(up="z") as other:
        server.instance_geometry_set_cast_shadows_setting(scene["box"].instance, "shadows_only")
        server.instance_set_layer_mask(scene["floor"].instance, 2)
        server.light_set_cull_mask(scene["sun"].light, 2)
        other.instantiate(scene)
        copy = other.render(ABOVE, environment=None, **options)
        for frame in (copy, *scene.replicate(2).render(ABOVE, **options)):  # the lit floor, where the box would be
            assert_allclose(frame.hdr[3, 4, :3], 1 / np.pi, atol=0.02)
