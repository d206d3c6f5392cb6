"""Many views at once, and pictures past the device's limit."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.calls import python_calls
from tests.support.stage import place, share_differing
from tests.support.still_life import still_life
from vitrail import Camera, CameraPoses, UsageError

OUTPUTS = "color", "depth", "id"


def ring(count):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [Camera.look_at((6 * np.sin(turn), 3, 6 * np.cos(turn)), (0, 0, 0), fov_y=40) for turn in turns]


def assert_same_frame(one, other):
    assert share_differing(one.color, other.color) < 0.005
    same = one.id == other.id
    assert same.mean() > 0.995
    assert_allclose(one.depth[same], other.depth[same], rtol=2e-3)


@pytest.mark.parametrize("features", [(), ("sky", "blending"), ("shadows", "glass", "glow")], ids=str)
def test_each_of_many_views_is_that_cameras_own_picture(stage, features):
    still_life(stage, *features)
    cameras = [*ring(3), Camera.orthographic(ring(5)[1].transform, 6), Camera.look_at((0, 1, 2), (0, 0, 0), fov_y=90)]

    frames = stage.draw((50, 37), OUTPUTS, cameras=cameras)

    assert frames.color.shape == (5, 37, 50, 4)
    for frame, camera in zip(frames, cameras, strict=True):
        assert_same_frame(frame, stage.draw((50, 37), OUTPUTS, cameras=camera))


def test_views_that_take_in_a_whole_scene_share_its_shadow_maps_and_their_draws(stage):
    still_life(stage, "shadows")
    cameras = [Camera.look_at(3 * camera.position, (0, 0, 0), fov_y=40) for camera in ring(4)]
    own = [stage.draw((96, 72), OUTPUTS, cameras=camera) for camera in cameras]
    draws = stage.server.get_rendering_info().draw_calls

    frames = stage.draw((96, 72), OUTPUTS, cameras=cameras)

    for frame, expected in zip(frames, own, strict=True):
        assert_same_frame(frame, expected)
    assert stage.server.get_rendering_info().draw_calls == draws * (
        1 if stage.server.capabilities.clip_distances else 4
    )


def test_a_thousand_worlds_share_one_mesh(stage):
    server, count = stage.server, 1000
    mesh, worlds = stage.quad_mesh(), [server.scenario_create() for _ in range(count)]
    for index, world in enumerate(worlds):
        server.instance_create(mesh, world, place((0, 0, -index / 100), scale=20))
    poses = np.tile(place((0, 0, 5)), (count, 1, 1))

    frames = stage.draw((4, 4), ("depth",), cameras=poses, scenarios=worlds)

    assert_allclose(frames.depth, np.broadcast_to(5 + np.arange(count)[:, None, None] / 100, (count, 4, 4)), rtol=1e-5)


@pytest.mark.parametrize("kind", ["directional", "omni"])
def test_each_world_has_its_own_lights(stage, kind):
    server, mesh = stage.server, stage.quad_mesh()
    worlds = [server.scenario_create() for _ in range(3)]
    for world, color in zip(worlds, np.eye(3), strict=True):
        server.instance_create(mesh, world, place(scale=20))
        server.instance_create(getattr(server, f"{kind}_light_create")(color=color), world, place((0, 0, 1)))

    frames = stage.draw((9, 9), cameras=np.tile(place((0, 0, 5)), (3, 1, 1)), scenarios=worlds)

    assert_array_equal(frames.color[:, 4, 4, :3] > 0, np.eye(3))


def test_pythons_work_does_not_grow_with_poses(one_stage):
    still_life(one_stage)
    lens = ring(1)[0]

    def calls(count):
        poses = CameraPoses(lens, np.tile(lens.transform, (count, 1, 1)))
        return python_calls(lambda: one_stage.draw((16, 16), OUTPUTS, cameras=poses))

    assert calls(90) == calls(9)


def test_out_takes_colours_without_alpha_in_any_layout(one_stage):
    still_life(one_stage)
    planes = np.zeros((2, 3, 7, 8), np.uint8)  # channels first, as a network takes them

    one_stage.draw((8, 7), cameras=ring(2), out={"color": planes.transpose(0, 2, 3, 1)})

    assert_array_equal(planes.transpose(0, 2, 3, 1), one_stage.draw((8, 7), cameras=ring(2)).color[..., :3])


def test_frames_can_be_collected_later_in_any_order_into_the_callers_arrays(stage):
    wall, pending, out = stage.wall(), [], np.zeros((3, 8, 8), np.float32)
    for index in range(3):
        stage.server.instance_set_transform(wall, place((0, 0, index), scale=20))
        request = {"size": (8, 8), "outputs": ("depth",), "out": {"depth": out[index]}}
        pending.append(stage.server.viewport_request_frame(stage.viewport, **request))

    for index in 2, 0, 1:
        assert np.shares_memory(pending[index].result().depth, out[index])
        assert pending[index].done()
    assert_allclose(out.mean(axis=(1, 2)), (5, 4, 3), rtol=1e-5)


def test_a_frame_of_many_views_is_a_sequence(one_stage):
    frames = one_stage.draw((4, 3), cameras=(cameras := ring(5)))

    assert len(frames) == 5
    assert (frames[1::2].color.shape, frames[1::2][-1].camera.position.tolist()) == (
        (2, 3, 4, 4),
        cameras[3].position.tolist(),
    )


def test_no_cameras_give_empty_arrays(one_stage):
    assert one_stage.draw((4, 3), cameras=[]).color.shape == (0, 3, 4, 4)


def test_an_array_that_does_not_fit_is_refused(one_stage):
    with pytest.raises(UsageError, match=r"out\['color'\] does not fit.*\(3, 4, 4\)"):
        one_stage.draw((4, 3), out={"color": np.zeros((4, 3, 4), np.uint8)})


@pytest.mark.parametrize("features", [("sky", "blending"), ("shadows",)], ids=str)
def test_tiles_join_without_seams(stage, monkeypatch, features):
    still_life(stage, *features)
    stage.look(ring(7)[1])
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._TILE", 48)
    whole = stage.draw((150, 100), OUTPUTS)

    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._MOST_PIXELS", 1000)

    assert_same_frame(stage.draw((150, 100), OUTPUTS), whole)


def test_a_picture_may_be_wider_than_the_device_allows(stage):
    width = stage.server.capabilities.max_texture_size + 100
    stage.look(dataclasses.replace(Camera.orthographic(place((0, 0, 5)), 2), aspect=1))
    stage.quad(place(facing=(-0.6, 0, -0.8), scale=5))

    depth = stage.draw((width, 2), ("depth",)).depth

    assert_allclose(depth[0], 5 + 0.75 * ((2 * np.arange(width) + 1) / width - 1), rtol=1e-5)


def test_each_batch_of_a_long_list_is_drawn_while_the_last_is_copied(null):
    null.quad()
    device, events = null.device, []
    device.submit = lambda commands: events.append("drawn") if commands else None
    device.is_read_done = lambda read: len(events) > 2 * events.count("copied") + 1  # one submission later
    device.finish_read = lambda read: events.append("copied")

    null.draw((64, 64), cameras=ring(4 * 96))

    assert events == ["drawn", "drawn", "copied", "drawn", "copied", "drawn", "copied", "copied"]
