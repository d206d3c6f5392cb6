"""Traced light against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.stage import MATTE, QUAD, QUAD_TRIANGLES, place
from tests.support.tracing import TracedStage, even_sky, pixel_places
from vitrail import BlendShape, Camera, Sampler, TextureMap

GLOWING = {"base_color": (0.5, 0.5, 0.5), "emissive": (1, 1, 1), **MATTE}
CLEAR = {"transmission": 1.0, "roughness": 0.0, **MATTE}
AMBER = np.array((1, 0.5, 0.25))
RESIN = CLEAR | {"thickness": 1.0, "attenuation_color": AMBER, "attenuation_distance": 1.0}


def test_white_matt_things_cannot_be_told_from_an_even_sky(main):
    with TracedStage(main) as stage:
        stage.sky(even_sky(0.5))
        stage.background("environment")
        stage.quad(place((0, 0, -1), scale=1.5), **MATTE)
        stage.sphere(place((0.5, 0.5, -0.5), scale=0.5), **MATTE)
        stage.cube(place((-0.7, -0.5, -0.5), facing=(1, 2, -3), scale=(0.4, -0.3, 0.4)), **MATTE)

        frame = stage.trace(4, outputs=("hdr", "id"), denoise=True)

        assert len(np.unique(frame.id)) == 4
        assert_allclose(frame.hdr[..., :3], 0.5, atol=0.002)


@pytest.mark.parametrize(
    "material",
    [
        {},
        {"roughness": 0.0},
        {"metallic": 1.0},
        {"metallic": 1.0, "roughness": 0.0},
        {"metallic": 0.5, "roughness": 0.6},
        pytest.param({"metallic": 1.0, "roughness": 0.2, "anisotropy": 0.9}, marks=pytest.mark.full),
        pytest.param({"clearcoat": 1.0}, marks=pytest.mark.full),
        pytest.param({"sheen_color": (1, 1, 1), "sheen_roughness": 0.5}, marks=pytest.mark.full),
        pytest.param({"transmission": 1.0, "roughness": 0.3}, marks=pytest.mark.full),
        pytest.param({"transmission": 1.0, "thickness": 1.0, "roughness": 0.2}, marks=pytest.mark.full),
    ],
    ids=str,
)
def test_a_white_material_keeps_energy(stage, material):
    stage.sky(even_sky(0.5))
    stage.background("environment")
    stage.sphere(place(scale=2), **material)

    assert stage.light_of(32).mean() == pytest.approx(0.5, rel=0.015)


def test_light_bounces_without_end_in_a_glowing_room(stage):
    stage.cube(place(scale=6), inside_out=True, **GLOWING)

    assert stage.light_of(32).mean() == pytest.approx(1 / (1 - 0.5), rel=0.01)


def test_a_glowing_panel_lights_a_wall_by_its_form_factor(stage):
    stage.wall(**MATTE)
    stage.quad(place((0, 0, 1), facing=(0, 0, 1)), **GLOWING | {"base_color": (0, 0, 0)})  # the camera sees its back

    def corner(x, y):
        return sum(a / np.hypot(1, a) * np.arctan(b / np.hypot(1, a)) for a, b in ((x, y), (y, x))) / (2 * np.pi)

    x, y = pixel_places()
    expected = sum(corner(1 + across * x, 1 + along * y) for across in (-1, 1) for along in (-1, 1))
    light = stage.light_of(64)[..., 0]
    assert (light - expected).std() < 0.01
    assert light.mean() == pytest.approx(expected.mean(), rel=0.01)


def test_a_sun_of_one_texel_is_found_by_every_sample(stage):
    rows, row, irradiance = 64, 20, 2.0
    sky = np.zeros((rows, 2 * rows, 3), np.float32)
    polar = np.pi * np.array((row, row + 0.5, row + 1)) / rows
    sky[row, 96] = irradiance / ((np.cos(polar[0]) - np.cos(polar[2])) * np.pi / rows)  # over +Z
    stage.sky(sky)
    stage.wall(**MATTE)

    assert_allclose(stage.light_of(2), irradiance * np.sin(polar[1]) / np.pi, rtol=0.05)


def test_lamps_fall_off_and_cast_shadows_unasked(stage):
    stage.wall(base_color=(0.5, 0.5, 0.5), **MATTE)
    stage.light("omni", place((0, 0, 2)), intensity=8)
    blocker = stage.quad(place((0, 0, 1), scale=0.5), base_color=(0, 0, 0), **MATTE)
    x, y = pixel_places()
    lit, in_shadow = 0.5 / np.pi * 8 * 2 / (x**2 + y**2 + 4) ** 1.5, np.maximum(abs(x), abs(y)) < 1

    stage.server.instance_geometry_set_cast_shadows_setting(blocker, "shadows_only")
    assert_allclose(stage.light_of()[..., 0], lit * ~in_shadow, atol=0.003)
    stage.server.instance_geometry_set_cast_shadows_setting(blocker, "off")
    assert_allclose(stage.light_of()[..., 0], lit * (np.maximum(abs(x), abs(y)) > 0.5), atol=0.003)


def test_a_hundred_lamps_add_up(stage):
    stage.wall(**MATTE)
    places = np.random.default_rng(0).uniform((-2, -2, 1), (2, 2, 3), (100, 3))
    for each in places:
        stage.light("omni", place(each), intensity=0.1)

    x, y = (axis[..., None] for axis in pixel_places())
    expected = (
        0.1 / np.pi * places[:, 2] / np.hypot(np.hypot(x - places[:, 0], y - places[:, 1]), places[:, 2]) ** 3
    ).sum(-1)
    assert_allclose(stage.light_of(32)[..., 0], expected, rtol=0.03)


def test_a_mirror_shows_what_is_behind_the_camera(stage):
    stage.wall(metallic=1.0, roughness=0.0, base_color=(0.5, 0.5, 0.5))
    stage.quad(place((1, 1, 9), facing=(0, 0, 1)), unlit=True, base_color=(1, 0, 0))

    x, y = pixel_places()
    assert_allclose(stage.light_of(), ((x > 0) & (y > 0))[..., None] * (0.5, 0, 0), atol=0.01)


def test_a_slab_of_glass_shifts_and_absorbs_by_snell_and_beer(stage):
    angle, inside = np.radians(45), np.arcsin(np.sin(np.radians(45)) / 1.5)
    stage.cube(place(facing=(-np.sin(angle), 0, -np.cos(angle)), scale=(4, 4, 0.5)), **RESIN)
    stage.quad(place((20, 0, -9), scale=20), unlit=True)  # white where x > 0

    light = stage.light_of(32, (32, 32))[8:24].mean(axis=0)

    assert_allclose(light[-1], AMBER ** (1 / np.cos(inside)), rtol=0.02)
    edge = 2 - light[:, 0].sum() * 4 / 32
    assert edge == pytest.approx(np.sin(angle - inside) / np.cos(inside), abs=0.02)


def test_a_solid_absorbs_on_the_way_to_what_it_holds(stage):
    stage.cube(place(scale=(9, 9, 1.5)), **RESIN)
    stage.quad(place((-2, 0, 0), scale=2), unlit=True)
    stage.cube(place((2, 0, 0), scale=(2, 2, 0.5)), **RESIN | {"attenuation_distance": 0.5})
    stage.wall(-3, unlit=True)

    light = stage.light_of(2)

    assert_allclose(light[:, :8].mean(axis=(0, 1)), AMBER**1.5, rtol=0.01)
    assert_allclose(light[:, 8:].mean(axis=(0, 1)), AMBER ** (1 + 2 + 1), rtol=0.01)


@pytest.mark.full
def test_the_shadow_of_glass_follows_its_thickness_its_maps_and_the_angle(main):
    with TracedStage(main) as stage:
        stage.wall(**MATTE)
        stage.light("directional", intensity=np.pi)
        half = stage.server.texture_2d_create(np.full((1, 1, 3), 0.5, np.float32))
        stage.cube(place((-1, 1, 9), scale=(1, 1, 0.75)), **RESIN)  # behind the camera
        stage.quad(place((1, 1, 9)), transmission_map=half, **CLEAR)
        stage.quad(place((-1, -1, 9)), metallic=1.0, metallic_roughness_map=half, **CLEAR)
        aslant = place((1, -1, 12), facing=(np.sqrt(1 - 0.2**2), 0, -0.2), scale=(5, 1, 1))
        stage.quad(aslant, transmission=1.0, roughness=0.0)

        light = stage.light_of(4).reshape(2, 8, 2, 8, 3)
        light = np.median(light, axis=(1, 3))  # a few paths come back from the glass

        assert_allclose(light, [[AMBER**1.5, [0.5] * 3], [[0.5] * 3, [0.96 * (1 - 0.8**5)] * 3]], atol=0.01)


def test_masks_blending_and_glass_let_their_share_of_light_by(stage):
    stage.wall(**MATTE)
    stage.light("directional", intensity=np.pi)
    halves = stage.server.texture_2d_create(np.uint8([[(0, 0, 0, 255), (0, 0, 0, 0)]]))
    stripes = TextureMap(halves, sampler=Sampler("nearest", "nearest"), scale=(2, 1))
    stage.quad(place((-1, 1, 9)), alpha_mode="mask", base_color_map=stripes)  # behind the camera
    stage.quad(place((1, 1, 9)), base_color=(0, 0, 0, 0.25))
    stage.quad(place((-1, -1, 9)), base_color=(0, 0.5, 0), transmission=1.0, roughness=0.0, ior=1.0)

    light = stage.light_of()

    assert_allclose(light[:8, :8, 0], np.tile((0, 0, 1, 1), (8, 2)), atol=0.02)
    assert_allclose(light[:8, 8:], 0.75, atol=0.02)
    assert_allclose(light[8:, :8], np.broadcast_to((0, 0.5, 0), (8, 8, 3)), atol=0.02)


@pytest.mark.full
def test_a_lamp_behind_two_frosted_panes_counts_once(stage):
    frosted = {"transmission": 1.0, "roughness": 1.0, **MATTE}
    stage.light("directional", place(facing=(0, 0, 1)), intensity=1)
    stage.wall(**frosted), stage.wall(-1, **frosted)

    # At full roughness GGX is 1 / pi, and head-on nothing masks it.
    assert stage.light_of(4).mean() == pytest.approx(1 / (4 * np.pi), rel=0.05)


@pytest.mark.full
@pytest.mark.parametrize("in_mirror", [False, True])
def test_a_clear_blended_surface_takes_no_fog_away(stage, in_mirror):
    stage.server.environment_set_fog(stage.environment, True, color=(1, 1, 1), density=0.1, height_falloff=0.3)
    stage.look(Camera.look_at((0, 15, 5), (0, 10, 0), fov_y=1))
    black = {"unlit": True, "double_sided": True}
    stage.wall(**{"metallic": 1.0, "roughness": 0.0} if in_mirror else black | {"base_color": (0, 0, 0)})
    stage.wall(8, base_color=(0, 0, 0), **black)
    stage.wall(4, base_color=(0, 0, 0, 1e-4), **black)

    lowest = 2 if in_mirror else 10
    depth = np.sqrt(2) * 0.1 / 0.3 * (np.exp(-0.3 * lowest) - np.exp(-0.3 * 15))
    assert stage.light_of(2).mean() == pytest.approx(1 - np.exp(-depth), rel=0.02)


def test_a_blended_surface_covers_by_its_alpha(stage):
    stage.background("transparent")
    stage.wall(unlit=True, base_color=(1, 0, 0, 0.25))

    assert_allclose(stage.trace().hdr, np.broadcast_to((0.25, 0, 0, 0.25), (16, 16, 4)), atol=0.002)


def test_skins_morphs_and_copies_are_traced_as_posed(stage):
    server, unlit = stage.server, {"unlit": True}
    shift = BlendShape(positions=np.tile((0, 2.0, 0), (4, 1)))
    skin = {"joints": np.tile((0, 1, 0, 0), (4, 1)), "weights": np.tile((0.5, 0.5, 0, 0), (4, 1))}
    posed = stage.add(stage.mesh(QUAD / 2, QUAD_TRIANGLES, material=unlit, blend_shapes=[shift], **skin))
    server.instance_attach_skeleton(posed, skeleton := server.skeleton_create())
    server.multimesh_set_mesh(copies := server.multimesh_create(), stage.quad_mesh(**unlit))
    server.multimesh_set_transforms(copies, [place((x, -1.5, 0), scale=0.25) for x in (-1, 1)])
    stage.add(copies)
    x, y = pixel_places()

    for right, weight in (1.0, 0.5), (-0.5, 0.25):
        server.skeleton_set_bone_transforms(skeleton, [np.eye(4), place((2 * right, 0, 0))])
        server.instance_set_blend_shape_weights(posed, [weight])

        expected = np.maximum(abs(x - right), abs(y - 2 * weight)) < 0.5
        expected |= np.maximum(abs(abs(x) - 1), abs(y + 1.5)) < 0.25
        assert_allclose(stage.light_of()[..., 0], expected, atol=0.002)


@pytest.mark.parametrize(("origin", "scale"), [((5e5, 4e6, 100), 1.0), ((0, 0, 0), 1e-4), ((0, 0, 0), 1e4)])
def test_place_and_size_change_nothing(stage, origin, scale):
    stage.look(Camera.look_at(np.add(origin, (0, 0, scale / 2)), origin))
    stage.cube(place(origin, facing=(1, 2, -3), scale=scale), inside_out=True, **GLOWING)

    assert stage.light_of(16).mean() == pytest.approx(2, rel=0.015)
