"""Direct light, against glTF's formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.optics import dot, interior, point_light, reflected, unit
from tests.support.stage import MATTE, QUAD, QUAD_TRIANGLES, place, share_differing
from vitrail import Camera, UsageError

EYE, NORMAL = np.array((0, 0, 5.0)), np.array((0, 0, 1.0))
CLOSE = {"rtol": 4e-3, "atol": 2e-4}  # the target holds 16-bit floats


@pytest.mark.parametrize(("metallic", "roughness"), [(0, 1), (0, 0.3), (1, 0.5), (0.4, 0.7)])
def test_a_sun_is_reflected_as_in_appendix_b(stage, metallic, roughness):
    material, to_sun = {"base_color": (0.8, 0.4, 0.1), "metallic": metallic, "roughness": roughness}, unit((1, 1, 5))
    stage.wall(**material)
    stage.light("directional", place(facing=-to_sun), intensity=2.0, color=(1, 0.9, 0.5))

    light, points = stage.radiance()

    assert_allclose(light, reflected(NORMAL, unit(EYE - points), to_sun, **material) * (2, 1.8, 1), **CLOSE)


@pytest.mark.parametrize("scale", [1e-12, 1e12, -1e12])
def test_light_does_not_depend_on_the_unit_of_a_mesh(stage, scale):
    normals = [np.sign(scale) * unit((0, 3, 4))] * 4
    mesh = stage.mesh(20 * QUAD / scale, QUAD_TRIANGLES[:, :: int(np.sign(scale))], normals=normals, material=MATTE)
    stage.add(mesh, place(scale=scale))
    stage.light("directional", intensity=np.pi)

    assert_allclose(stage.radiance()[0], 4 / 5, **CLOSE)


def test_a_light_too_bright_for_float32_leaves_dark_what_it_does_not_reach(stage):
    stage.wall()
    stage.light("directional", place(facing=(0, 0, 1)), intensity=1e30, color=(1e30,) * 3)

    assert not stage.radiance()[0].any()


@pytest.mark.parametrize("attenuation", [0, 0.5])
def test_attenuation_is_the_power_of_the_distance(stage, attenuation):
    stage.wall(**MATTE)
    stage.light("omni", place((0, 0, 3)), intensity=np.pi, attenuation=attenuation)

    light, points = stage.radiance()

    distances = np.linalg.norm(points - (0, 0, 3), axis=-1)
    assert_allclose(light[..., 0], 3 / distances ** (1 + attenuation), **CLOSE)


@pytest.mark.parametrize("reach", [np.inf, 2.0])
def test_an_omni_light_falls_off_with_the_square_and_ends_at_its_range(stage, reach):
    stage.wall(roughness=0.5)
    stage.light("omni", place((0.5, -0.3, 1)), intensity=3.0, range=reach)

    light, points = stage.radiance()

    to_light, lux = point_light(points, (0.5, -0.3, 1), reach)
    assert_allclose(light, 3 * lux * reflected(NORMAL, unit(EYE - points), to_light, roughness=0.5), **CLOSE)


@pytest.mark.parametrize(
    ("inner", "outer", "reach"), [(10, 25, 4.0), (0, 80, 4.0), (0, 45, np.inf), (0, 30, np.inf), (0, 45, 1e12)]
)
def test_a_spot_light_fades_between_its_angles(stage, inner, outer, reach):
    axis = unit((0.4, 0.1, -1))
    stage.wall(**MATTE)
    stage.light("spot", place((0, 0, 2), facing=axis), spot_inner_angle=inner, spot_outer_angle=outer, range=reach)

    light, points = stage.radiance((64, 48))

    to_light, lux = point_light(points, (0, 0, 2), reach)
    low, high = np.cos(np.radians((outer, inner)))
    cone = ((dot(-to_light, axis) - low) / (high - low)).clip(0, 1) ** 2
    assert_allclose(light[..., :1], lux * cone * to_light[..., 2:] / np.pi, **CLOSE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["spot", "directional"])
def test_a_light_scaled_to_nothing_has_no_direction_to_shine_in(stage, kind):
    stage.wall()
    stage.light(kind, place((0, 0, 2), scale=0), shadow=True)

    assert not stage.radiance()[0].any()


def scatter_lights(stage, count, reach, spread=3.0):
    random = np.random.default_rng(count)
    positions, colors = (
        random.uniform((-spread, -spread, 0.1), (spread, spread, 0.4), (count, 3)),
        random.random((count, 3)),
    )
    for position, color in zip(positions, colors, strict=True):
        stage.light("omni", place(position), color=color, intensity=0.05, range=reach)
    return positions, colors


def lambert_sum(points, positions, colors, reach):
    total = np.zeros(points.shape)
    for position, color in zip(positions, colors, strict=True):
        to_light, lux = point_light(points, position, reach)
        total += 0.05 * color * lux * to_light[..., 2:] / np.pi
    return total


@pytest.mark.parametrize(
    "camera",
    [
        Camera.look_at((0, 0, 5), (0, 0, 0)),
        Camera.look_at((0, -3, 2), (0, -1, 0), fov_y=60),
        Camera.orthographic(place((0, -2, 5), facing=(0, 0.4, -1)), 5),
    ],
    ids=["head-on", "slanted", "orthographic"],
)
@pytest.mark.usefixtures("fine_raster")
def test_no_light_of_many_is_missed(stage, camera):
    stage.look(camera)
    stage.wall(**MATTE)
    positions, colors = scatter_lights(stage, 300, 0.7)

    light, points = stage.radiance((97, 61))

    assert_allclose(light, lambert_sum(points, positions, colors, 0.7), **CLOSE)


def test_thousands_of_lights_in_view_all_shine(stage, caplog):
    stage.wall(**MATTE)
    positions, colors = scatter_lights(stage, 5000, 0.45, spread=2)

    light, points = stage.radiance()

    assert_allclose(light, lambert_sum(points, positions, colors, 0.45), **CLOSE)
    assert not caplog.records


def test_past_the_limit_a_render_to_arrays_is_refused_and_a_window_warns(null, caplog):
    null.wall()
    lamp = null.server.omni_light_create(range=1.0)
    null.server.instances_create(lamp, null.scenario, np.tile(np.eye(4), (32_769, 1, 1)))

    with pytest.raises(UsageError, match="32,769 lights are in view, and the limit is 32,768"):
        null.draw()
    null.server.viewport_set_size(null.viewport, 8, 8)
    null.server.viewport_draw(null.viewport)
    assert "only the nearest shine" in caplog.text


def test_suns_past_those_in_the_uniform_block_still_shine(stage):
    stage.wall(**MATTE)
    for _ in range(11):
        stage.light("directional", place(facing=(0, 3, -4)), intensity=0.1)

    assert_allclose(stage.radiance()[0], 1.1 * 0.8 / np.pi, **CLOSE)


@pytest.mark.parametrize("kind", ["ambient_sphere", "ambient_box"])
def test_an_ambient_volume_adds_its_colour_inside_and_nothing_outside(stage, kind):
    stage.wall(base_color=(0.5, 0.5, 0.5), **MATTE)
    transform = place((0.5, 0, 0.2), facing=(0.3, 0.2, -1))
    shape = {"radius": 1.0} if kind == "ambient_sphere" else {"size": (2, 1, 3)}
    stage.light(kind, transform, color=(0.2, 0.4, 0.8), **shape)

    light, points = stage.radiance((48, 48))

    local = (points - transform[:3, 3]) @ transform[:3, :3]
    inside = np.linalg.norm(local, axis=-1) < 1 if "radius" in shape else (abs(local) < (1, 0.5, 1.5)).all(axis=-1)
    clear = interior(inside)
    assert inside[clear].any()
    assert_allclose(light[clear], inside[clear, None] * (0.1, 0.2, 0.4), **CLOSE)


@pytest.mark.parametrize("kind", ["directional", "omni"])
def test_a_light_reaches_only_the_layers_of_its_mask(stage, kind):
    stage.quad(place((-1, 0, 0)), **MATTE)
    stage.server.instance_set_layer_mask(stage.quad(place((1, 0, 0)), **MATTE), 0b100)
    stage.light(kind, place((0, 0, 2)), cull_mask=0b110)

    light = stage.radiance()[0]

    assert not light[:, :16].any()
    assert light[16, 20].all()


def test_a_hidden_light_is_off(stage):
    stage.wall()
    stage.server.instance_set_visible(stage.light("directional"), False)

    assert not stage.radiance()[0].any()


def test_culling_lights_changes_no_pixel(stage):
    stage.wall()
    scatter_lights(stage, 100, 1.0, spread=8)
    culled = stage.draw((64, 64)).color

    stage.server.camera_set_frustum_culling(stage.camera, lights=False)

    assert culled[..., :3].any()
    assert share_differing(culled, stage.draw((64, 64)).color, levels=0) == 0


def test_lighting_is_as_exact_far_from_the_origin(stage):
    far = np.array((4e6, -3e6, 1e6))
    stage.look(Camera.look_at(far + EYE, far))
    stage.quad(place(far + 0.123, scale=20), **MATTE)
    stage.light("omni", place(far + np.array((0.01, 0.02, 1))), range=5.0)

    light, points = stage.radiance()

    assert_allclose(points[..., 2] - far[2], 0.123, atol=1e-4)
    to_light, lux = point_light(points - far, (0.01, 0.02, 1), 5)
    assert_allclose(light[..., :1], lux * to_light[..., 2:] / np.pi, **CLOSE)
