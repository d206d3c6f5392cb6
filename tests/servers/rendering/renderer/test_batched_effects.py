"""Views share their draws under effects that read the whole picture, and each looks as it does alone."""

from unittest.mock import Mock

import numpy as np
import pytest

from tests.support.null_stage import render_passes
from tests.support.stage import place, share_differing
from vitrail import Camera


def ring(count):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [Camera.look_at((3 * np.sin(turn), 1.5, 3 * np.cos(turn)), (0, 0, 0), fov_y=45) for turn in turns]


def arrange(stage, effect):
    """Something bright reaches the top and bottom of most views, where a filter could leak into the next."""
    server = stage.server
    server.environment_set_ambient_light(stage.environment, (0.6, 0.6, 0.6))
    stage.quad(place((0, -0.5, 0), facing=(0, -1, 0), scale=9), base_color=(0.9, 0.9, 0.2))
    stage.sphere(place((0.5, 0, 0), scale=0.5), base_color=(0.2, 0.4, 0.9))
    if effect == "glow":
        stage.sphere(place((0, 1.1, 0), scale=0.3), **stage.glowing((9, 5, 2)))
        server.environment_set_glow(stage.environment, True)
    elif effect == "occlusion":
        server.environment_set_ssao(stage.environment, True)
    else:
        material = {"transmission": 1, "roughness": 0.6} if effect == "glass" else {"base_color": (1, 0, 0, 0.5)}
        ball = stage.sphere_mesh(**material)
        stage.add(ball, place((-0.3, 0.2, 0), scale=1.2))
        stage.add(ball, place((0.3, 0, -1), scale=0.6))


EFFECTS = ["glow", "occlusion", "glass", "peeling"]


@pytest.mark.parametrize("effect", EFFECTS)
def test_draws_and_submissions_do_not_grow_with_the_views(null, effect):
    arrange(null, effect)

    null.device.submit = submit = Mock(wraps=null.device.submit)

    def cost(count):
        submit.reset_mock()
        passes = render_passes(null.commands((32, 32), cameras=ring(count)))
        return len(passes), null.info.draw_calls, submit.call_count

    few, many = cost(8), cost(64)

    assert few == many
    assert many[2] == 1


def assert_views_look_as_alone(stage, effect, size, msaa):
    if effect == "occlusion" and stage.method != "forward_plus":
        pytest.skip("Ambient occlusion needs forward_plus")
    arrange(stage, effect)

    frames = stage.draw(size, cameras=ring(3), msaa=msaa)

    for frame, camera in zip(frames, ring(3), strict=True):
        assert share_differing(frame.color, stage.draw(size, cameras=camera, msaa=msaa).color, 2) < 0.004


@pytest.mark.parametrize("effect", EFFECTS[:3])
def test_each_view_looks_as_it_does_alone(one_stage, effect):
    assert_views_look_as_alone(one_stage, effect, (50, 37), 1)


@pytest.mark.full
@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize(("size", "msaa"), [((50, 37), 1), ((32, 64), 4)], ids=str)
def test_and_so_on_every_driver(stage, effect, size, msaa):
    assert_views_look_as_alone(stage, effect, size, msaa)


def test_glass_shows_each_worlds_own_background(one_stage):
    server, pane, worlds = one_stage.server, one_stage.quad_mesh(transmission=1, roughness=0.5, specular=0), []
    for color in np.eye(3):
        worlds.append(server.scenario_create())
        server.scenario_set_environment(worlds[-1], environment := server.environment_create())
        server.environment_set_background(environment, color)
        server.instance_create(pane, worlds[-1], place(scale=20))

    frames = one_stage.draw((8, 8), cameras=np.tile(place((0, 0, 5)), (3, 1, 1)), scenarios=worlds)

    assert abs(frames.color[..., :3] - 255 * np.eye(3)[:, None, None]).max() <= 1


@pytest.mark.parametrize("msaa", [1, 4])
def test_glass_leaves_the_scene_drawn_once(null, msaa):
    ball = null.sphere_mesh()
    null.add(ball)
    null.quad(place((0, 0, 2)), transmission=1)

    draws = [draw for each in render_passes(null.commands(msaa=msaa)) for draw in each.draws if draw.vertices]

    assert sorted(draw.count for draw in draws) == [6, 3 * 1024]
