"""Worlds with environments and lights of their own share their draws."""

import numpy as np
from numpy.testing import assert_allclose

from tests.support.null_stage import render_passes
from tests.support.optics import encode
from tests.support.stage import MATTE, place
from vitrail import Camera

ABOVE = Camera.orthographic(place((0, 0, 5)), 4)


def worlds(stage, count, **ground):
    """In each, a card hangs a metre over the ground's centre, and the sun is 45 degrees high in another direction."""
    server, mesh, scenarios, cards = stage.server, stage.quad_mesh(**MATTE, **ground), [], []
    for nth in range(count):
        scenarios.append(scenario := server.scenario_create())
        server.scenario_set_environment(scenario, environment := server.environment_create())
        server.environment_set_background(environment, (nth / count, 0.2, 0.4))
        server.environment_set_ambient_light(environment, (0, 0, nth / count / 2))
        server.instance_create(mesh, scenario, place(scale=1.6))
        cards.append(server.instance_create(mesh, scenario, place((0, 0, 1), scale=0.3)))
        turn = np.pi / 2 * nth
        sun = server.directional_light_create(shadow=nth % 5 != 4, color=(1 + nth / count, 1, 0))
        server.instance_create(sun, scenario, place(facing=(np.cos(turn), np.sin(turn), -1)))
    return scenarios, cards


def test_192_worlds_share_their_draws_and_keep_their_shadow_maps(null):
    scenarios, cards = worlds(null, 192)

    def frame():
        return null.commands((64, 64), cameras=[ABOVE] * 192, scenarios=scenarios)

    first = frame()
    assert [len(each.draws) for each in render_passes(first, "forward")] == [2, 2]  # the quads, and the backgrounds
    assert null.info.draw_calls < 20
    frame()
    assert null.info.shadow_maps_drawn == 0
    null.server.instance_set_transform(cards[7], place((0.1, 0, 1), scale=0.3))
    frame()
    assert null.info.shadow_maps_drawn == 1


def test_each_world_has_its_own_background_ambient_light_sun_and_shadow(stage):
    count = 10
    scenarios, cards = worlds(stage, count)
    for msaa in 1, 4:
        color = stage.draw((40, 40), cameras=[ABOVE] * count, scenarios=scenarios, msaa=msaa).color / 255

        for nth, picture in enumerate(color):
            x, y = np.round((np.cos(np.pi / 2 * nth), np.sin(np.pi / 2 * nth))).astype(int)
            ambient = np.array((0, 0, nth / count / 2))
            lit = np.array((1 + nth / count, 1, 0)) * 0.5**0.5 / np.pi + ambient
            shadowed = nth % 5 != 4 and (nth, msaa) != (2, 4)
            assert_allclose(picture[0, 0, :3], (nth / count, 0.2, 0.4), atol=0.003)
            assert_allclose(picture[20 + 10 * y, 20 - 10 * x, :3], encode(lit) / 255, atol=0.01)
            assert_allclose(
                picture[20 - 10 * y, 20 + 10 * x, :3], encode(ambient if shadowed else lit) / 255, atol=0.01
            )
        stage.server.instance_set_transform(cards[2], place((0, 1, 1), scale=0.3))  # one map of a layer is redrawn


def test_stacked_worlds_cull_as_tightly_as_single_ones(null):
    floor, ball, scenarios = null.quad_mesh(), null.sphere_mesh(), [null.server.scenario_create() for _ in range(64)]
    for scenario in scenarios:  # the ball's loose sphere reaches into the view, and its box does not
        null.server.instances_create([floor, ball], scenario, [place(scale=9), place((3.1, 0, 1))])

    null.draw((64, 64), cameras=[ABOVE] * 64, scenarios=scenarios)

    assert null.info.triangles == 2 * 64


def test_worlds_may_have_different_numbers_of_lamps(stage):
    mesh, scenarios = stage.quad_mesh(**MATTE), []
    for count in 2, 0, 1:
        scenarios.append(stage.server.scenario_create())
        stage.server.instance_create(mesh, scenarios[-1], place(scale=9))
        for height in range(1, count + 1):
            stage.server.instance_create(stage.server.omni_light_create(), scenarios[-1], place((0, 0, height)))

    frames = stage.draw((9, 9), ("hdr",), cameras=[ABOVE] * 4, scenarios=[*scenarios, scenarios[0]])

    assert_allclose(frames.hdr[:, 4, 4, 0] * np.pi, (1.25, 0, 1, 1.25), atol=0.005)
