"""Shadow maps are no more and no larger than the casters and the picture call for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.null_stage import render_passes
from tests.support.optics import cast, interior, unit
from tests.support.stage import MATTE, QUAD, QUAD_TRIANGLES, place, share_differing, sphere_arrays
from vitrail import Camera

TO_SUN = unit((0.6, 0.3, 1))


def looking(eye, target=(0, 0, 0)):
    return Camera.look_at(eye, target, up=(0, 0, 1))


def add_light(stage, kind):
    transform = place(facing=-TO_SUN) if kind == "directional" else place(4 * TO_SUN, facing=-TO_SUN)
    return stage.light(kind, transform, shadow=True, intensity=2 if kind == "directional" else 30)


def field_of_cards(stage, kind="directional"):
    stage.quad(place(scale=100), **MATTE)
    card = stage.quad_mesh(**MATTE)
    for x, y in 3 * (np.indices((9, 9)).reshape(2, -1).T - 4):
        stage.add(card, place((x, y, 0.5), facing=(0.1, 0.2, -1), scale=0.5))
    add_light(stage, kind)


def map_sizes(null, size):
    return [each.depth.texture.size[0] for each in render_passes(null.commands(size), "shadows")]


@pytest.mark.parametrize("kind", ["directional", "spot"])
def test_a_small_view_of_a_thing_on_a_wide_ground_takes_one_small_map(null, kind):
    null.quad(place(scale=500))
    null.sphere(place((0, 0, 0.3), scale=0.3))
    null.look(looking((0, -2, 1)))
    add_light(null, kind)

    (size,) = map_sizes(null, (64, 64))

    assert size <= 256


def test_a_view_that_looks_away_from_all_shadows_takes_the_least_map(null):
    null.quad(place(scale=500))
    null.sphere(place((0, -9, 1)))
    null.look(looking((0, -2, 1)))
    add_light(null, "directional")

    assert map_sizes(null, (640, 480)) == [128]


@pytest.mark.parametrize(("kind", "setting"), [("directional", 2048), ("omni", 1024)])
def test_maps_grow_with_the_picture_up_to_the_setting(null, kind, setting):
    field_of_cards(null, kind)
    null.look(looking((0, -2, 1)))

    assert [max(map_sizes(null, (side, side))) for side in (32, 64, 1000)] == [256, 512, setting]


@pytest.mark.usefixtures("one_fine_raster")
def test_a_small_views_shadow_edges_are_right_to_a_pixel(one_stage):
    one_stage.quad(place(scale=500), **MATTE)
    one_stage.quad(caster := place((0.3, 0.2, 0.5), facing=(0.2, 0.3, -1), scale=0.4), **MATTE)
    one_stage.look(looking((0, -2, 2)))
    one_stage.light("directional", place(facing=-TO_SUN), shadow=True)

    light, points = one_stage.radiance((64, 64))

    triangles = (QUAD @ caster[:3, :3].T + caster[:3, 3])[QUAD_TRIANGLES]
    blocked = cast(points, np.broadcast_to(TO_SUN, points.shape), triangles)[0] > 1e-3
    clear = interior(blocked, 1) & (abs(points[..., 2]) < 1e-3)
    assert blocked[clear].sum() > 100
    assert_allclose((light[..., 0] * np.pi / TO_SUN[2])[clear], ~blocked[clear], atol=0.01)


@pytest.mark.parametrize("kind", ["directional", "spot"])
@pytest.mark.parametrize("casting", ["on", "off"])
def test_the_largest_thing_shadows_what_is_under_it(one_stage, kind, casting):
    one_stage.quad(place((0, 0, 2), scale=50))
    card = one_stage.quad(place(scale=0.2), **MATTE)
    one_stage.server.instance_geometry_set_cast_shadows_setting(card, casting)
    one_stage.look(Camera.look_at((0, 0, 0.3), (0, 0, 0)))
    add_light(one_stage, kind)

    assert one_stage.radiance()[0].max() == 0


def test_a_ground_with_a_fold_shadows_itself_far_from_other_things(one_stage):
    roof = 0.5 * QUAD + (0.6, 0.3, 1)
    corners = np.concatenate((20 * QUAD, roof, np.add(roof, (0, 9, 1))))
    triangles = np.concatenate([QUAD_TRIANGLES + 4 * nth for nth in range(3)])
    one_stage.add(one_stage.mesh(corners, triangles, normals=[(0, 0, 1)] * 12, material=MATTE))
    one_stage.quad(place((9, 9, 1), scale=0.1), **MATTE)
    one_stage.look(Camera.look_at((0, 0, 0.5), (0, 0, 0)))
    add_light(one_stage, "directional")

    assert one_stage.radiance()[0].max() == 0


@pytest.mark.parametrize("kind", ["directional", "spot"])
@pytest.mark.parametrize("inside", ["front faces", "both sides", "back faces"])
def test_a_trays_wall_shadows_its_floor_far_from_other_things(one_stage, kind, inside):
    wall = QUAD[:, (2, 1, 0)] * (1, 1, 0.5) + (1, 0, 0.5)
    triangles = np.concatenate((QUAD_TRIANGLES, QUAD_TRIANGLES + 4))[:, :: 1 if inside == "front faces" else -1]
    sides = {"front faces": "back", "both sides": "none", "back faces": "front"}
    tray = one_stage.mesh(np.concatenate((QUAD, wall)), triangles, material={"cull_mode": sides[inside], **MATTE})
    one_stage.add(tray)
    one_stage.quad(place((0, 0, 0.1), scale=0.05), **MATTE)
    add_light(one_stage, kind)

    def light_at(x):
        one_stage.look(Camera.look_at((x, 0, 0.2), (x, 0, 0)))
        return one_stage.radiance((8, 8))[0]

    assert light_at(0.75).max() == 0 < light_at(-0.5).min()


def test_a_convex_ground_is_left_out_of_the_map_as_a_flat_one_is(null):
    null.add(null.mesh(*sphere_arrays(4), material=MATTE), place((0, 0, -500), scale=500))
    null.sphere(place((0, 0, 0.3), scale=0.3))
    null.look(looking((0, -2, 1)))
    add_light(null, "directional")

    assert len(map_sizes(null, (640, 480))) == 1


def walk(count):
    return [looking((x, -2 - x * x, 0.7 + x * x), (x, 0, 0)) for x in np.linspace(-3, 5, count)]


def test_views_with_cascades_of_their_own_look_as_they_do_alone(stage):
    field_of_cards(stage)

    frames = stage.draw((40, 31), cameras=walk(4))

    for frame, camera in zip(frames, walk(4), strict=True):
        assert share_differing(frame.color, stage.draw((40, 31), cameras=camera).color, 2) < 0.003


def test_views_with_cascades_of_their_own_share_their_draws(null):
    field_of_cards(null)

    commands = null.commands((32, 32), cameras=walk(64))

    assert [len(each.draws) for each in render_passes(commands, "forward")] == [2]
    assert null.info.shadow_maps_drawn > 64
    assert null.info.draw_calls < 20


@pytest.mark.parametrize("kind", ["directional", "spot"])
def test_worlds_whose_maps_differ_in_size_look_as_they_do_alone(one_stage, kind):
    mesh, worlds, camera = one_stage.quad_mesh(**MATTE), [], looking((0, -3, 3))
    for scale in 0.1, 0.4, 1.5:
        worlds.append(one_stage.server.scenario_create())
        one_stage.scenario = worlds[-1]
        one_stage.add(mesh, place(scale=30))
        one_stage.add(mesh, place((0.3, 0.2, 0.5), facing=(0.2, 0.3, -1), scale=scale))
        add_light(one_stage, kind)

    frames = one_stage.draw((64, 64), cameras=[camera] * 3, scenarios=worlds)

    for frame, world in zip(frames, worlds, strict=True):
        alone = one_stage.draw((64, 64), cameras=[camera], scenarios=[world])
        assert share_differing(frame.color, alone.color[0], 2) < 0.001
