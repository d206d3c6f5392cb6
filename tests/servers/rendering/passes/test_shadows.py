"""Shadows, against rays cast towards the light."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.optics import cast, interior, point_light, unit
from tests.support.stage import MATTE, QUAD, QUAD_TRIANGLES, QUAD_UVS, place
from vitrail import Camera, Sampler, TextureMap, UsageError

SIZE = 96, 96
TO_SUN, LAMP = unit((0.6, 0.3, 1)), np.array((1.0, 0.6, 3))
KINDS = ["directional", "spot", "omni"]


def add_light(stage, kind, shadow=True):
    cone = {"spot_inner_angle": 58, "spot_outer_angle": 59} if kind == "spot" else {}
    transform = place(facing=-TO_SUN) if kind == "directional" else place(LAMP, facing=-LAMP)
    return stage.light(kind, transform, shadow=shadow, **cone)


def share_lit(stage, kind, size=SIZE):
    """How much of its due light each pixel of a matte surface facing +Z has, its point, and the way to the light."""
    light, points = stage.radiance(size)
    to_light, lux = (np.broadcast_to(TO_SUN, points.shape), 1) if kind == "directional" else point_light(points, LAMP)
    return light[..., 0] / (lux * to_light[..., 2:] / np.pi)[..., 0], points, to_light


def triangles_of(transform, corners=QUAD):
    return (corners @ transform[:3, :3].T + transform[:3, 3])[QUAD_TRIANGLES]


def assert_shadow_of(stage, kind, triangles):
    lit, points, to_light = share_lit(stage, kind)
    blocked, on_wall = cast(points, to_light, triangles)[0] > 1e-3, abs(points[..., 2]) < 1e-3
    clear = interior(blocked, 2) & on_wall
    assert blocked[clear].sum() > 20
    assert_allclose(lit[clear], ~blocked[clear], atol=0.01)


def maps_drawn(stage):
    stage.draw(SIZE)
    return stage.server.get_rendering_info().shadow_maps_drawn


@pytest.mark.parametrize("kind", KINDS)
def test_a_shadow_falls_where_rays_are_blocked_and_nowhere_else(stage, kind):
    stage.wall(**MATTE)
    stage.quad(caster := place((0.3, 0.2, 1), scale=0.4), **MATTE)
    add_light(stage, kind)

    assert_shadow_of(stage, kind, triangles_of(caster))


@pytest.mark.parametrize("kind", ["directional", "omni"])
def test_a_caster_out_of_view_still_casts(stage, kind):
    stage.look(Camera.look_at((0, 0, 1), (0, 0, 0), fov_y=100))
    stage.wall(**MATTE)
    stage.quad(caster := place((0.7, 0.4, 1.5), scale=0.2), **MATTE)
    add_light(stage, kind)

    assert_shadow_of(stage, kind, triangles_of(caster))


@pytest.mark.parametrize("direction", [*np.eye(3), *-np.eye(3), np.ones(3)], ids=str)
def test_an_omni_light_casts_to_every_side(stage, direction):
    ahead = place(facing=direction)
    stage.look(Camera.perspective(ahead @ place((0, 0, -2)), fov_y=90))
    stage.quad(ahead @ place((0, 0, -4), scale=10), **MATTE)
    stage.quad(ahead @ place((0.2, 0.1, -1), scale=0.2))
    stage.light("omni", shadow=True)

    light, points = stage.radiance((48, 48))

    local = points @ ahead[:3, :3]
    blocked = (abs(local[..., :2] / 4 - (0.2, 0.1)) < 0.2).all(axis=-1)
    clear = interior(blocked)
    assert_allclose(
        (light[..., 0] * np.pi * np.linalg.norm(local, axis=-1) ** 3 / 4)[clear], ~blocked[clear], atol=0.01
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_curved_surface_has_no_acne(stage, kind):
    stage.sphere(place(scale=1.5), **MATTE)
    light = add_light(stage, kind)
    shadowed = stage.radiance(SIZE)[0]

    stage.server.free_rid(light)
    add_light(stage, kind, shadow=False)
    plain = stage.radiance(SIZE)[0]

    facing_the_light = plain > 0.2 * plain.max()
    assert_allclose(shadowed[facing_the_light], plain[facing_the_light], rtol=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_normals_that_lean_away_from_their_triangles_give_no_acne(stage, kind):
    to_light = TO_SUN if kind == "directional" else unit(LAMP)
    slope = QUAD @ place(facing=(-1, 0.5, -0.3))[:3, :3].T
    stage.add(stage.mesh(slope, QUAD_TRIANGLES, normals=[to_light] * 4, material=MATTE))
    light = add_light(stage, kind)
    shadowed = stage.radiance(SIZE)[0]

    stage.server.free_rid(light)
    add_light(stage, kind, shadow=False)

    assert shadowed.any()
    assert_allclose(shadowed, stage.radiance(SIZE)[0], rtol=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_a_shadow_touches_its_caster(stage, kind):
    stage.look(Camera.look_at((-0.2, 0, 2), (-0.2, 0, 0)))
    stage.quad(place(scale=3), **MATTE)
    stage.quad(place((0, 0, 0.5), facing=(-1, 0, 0), scale=0.5))  # a fence that stands on the wall, its back to us
    add_light(stage, kind)

    lit, points, _ = share_lit(stage, kind)

    at_its_foot = (abs(points[..., 0] + 0.03) < 0.012) & (abs(points[..., 1]) < 0.2)
    assert at_its_foot.any()
    assert lit[at_its_foot].max() < 0.05


@pytest.mark.parametrize("kind", ["directional", "omni"])
def test_an_alpha_mask_cuts_the_shadow(stage, kind):
    stage.wall(**MATTE)
    left_half = stage.server.texture_2d_create(np.array([[(255,) * 4, (255, 255, 255, 0)]], np.uint8))
    sharp = TextureMap(left_half, sampler=Sampler("nearest", "nearest", None))
    stage.quad(caster := place((0.3, 0.2, 1), scale=0.5), base_color_map=sharp, alpha_mode="mask")
    add_light(stage, kind)

    assert_shadow_of(stage, kind, triangles_of(caster, np.minimum(QUAD, (0, 1, 0))))


def test_a_skin_moves_the_shadow(stage):
    server = stage.server
    stage.wall(**MATTE)
    joints, weights = np.zeros((4, 4), int), [(1, 0, 0, 0)] * 4
    caster = stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, uvs=QUAD_UVS, joints=joints, weights=weights, material={}))
    server.instance_attach_skeleton(caster, skeleton := server.skeleton_create())
    add_light(stage, "directional")

    for bone in place((0.3, 0.2, 1), scale=0.4), place((1, 1, 0.8), scale=0.3):
        server.skeleton_set_bone_transforms(skeleton, [bone])
        assert_shadow_of(stage, "directional", triangles_of(bone))


def test_an_instance_can_cast_unseen_or_be_seen_without_casting(stage):
    stage.wall(**MATTE)
    caster = stage.quad(transform := place((0.3, 0.2, 1), scale=0.4), **MATTE)
    add_light(stage, "directional")

    stage.server.instance_geometry_set_cast_shadows_setting(caster, "shadows_only")
    assert_shadow_of(stage, "directional", triangles_of(transform))
    assert_allclose(stage.draw(outputs=("depth",)).depth, 5, rtol=1e-5)

    stage.server.instance_geometry_set_cast_shadows_setting(caster, "off")
    assert_allclose(share_lit(stage, "directional")[0], 1, atol=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_maps_are_redrawn_only_after_a_change(stage, kind):
    stage.wall(**MATTE)
    caster = stage.quad(place((0.3, 0.2, 1), scale=0.4))
    add_light(stage, kind)

    assert maps_drawn(stage) > 0
    assert maps_drawn(stage) == 0
    stage.server.instance_set_transform(caster, moved := place((0.2, 0.5, 1), scale=0.4))
    assert_shadow_of(stage, kind, triangles_of(moved))
    assert maps_drawn(stage) == 0


def test_only_the_edit_of_a_material_that_cuts_redraws_maps(one_stage):
    server, caster = one_stage.server, place((0.3, 0.2, 1), scale=0.4)
    solid, mask = server.material_create(**MATTE), server.material_create(alpha_mode="mask", **MATTE)
    server.instance_geometry_set_material_override(one_stage.wall(), solid)
    server.instance_geometry_set_material_override(one_stage.quad(caster), mask)
    add_light(one_stage, "directional")
    server.material_set_param(mask, "base_color", (1, 1, 1, 0))
    assert maps_drawn(one_stage) > 0

    server.material_set_param(solid, "roughness", 0.5)
    assert maps_drawn(one_stage) == 0
    server.material_set_param(mask, "base_color", (1, 1, 1, 1))
    assert_shadow_of(one_stage, "directional", triangles_of(caster))


@pytest.mark.usefixtures("fine_raster")
def test_cascades_keep_near_shadows_sharp_on_a_wide_ground(stage):
    stage.look(Camera.look_at((0, -2, 1), (0, 0, 0), up=(0, 0, 1), far=5000))
    stage.quad(place(scale=2000), **MATTE)
    stage.quad(caster := place((0.3, 0.2, 0.5), scale=0.3), **MATTE)
    add_light(stage, "directional")

    assert_shadow_of(stage, "directional", triangles_of(caster))


def test_shadow_edges_hold_still_as_the_camera_slides(stage):
    stage.quad(place(scale=100), **MATTE)
    caster = stage.quad(place((0.3, 0.2, 1), facing=(0.2, 0.3, -1), scale=0.4))
    stage.server.instance_geometry_set_cast_shadows_setting(caster, "shadows_only")
    add_light(stage, "directional")

    def picture(pixels_right):
        stage.look(Camera.orthographic(place((pixels_right * 2 / 96, 0, 5)), 2))
        return share_lit(stage, "directional")[0]

    still = picture(0)
    assert ((still > 0.1) & (still < 0.9)).any()  # the edge is filtered
    assert_allclose(picture(7)[:, :-7], still[:, 7:], atol=0.02)


def test_eight_suns_cast_shadows_and_a_ninth_is_refused(one_stage):
    one_stage.wall(**MATTE)
    caster = one_stage.quad(place((0, 0, 1), scale=0.5))
    one_stage.server.instance_geometry_set_cast_shadows_setting(caster, "shadows_only")
    for _ in range(8):
        one_stage.light("directional", shadow=True, shadow_splits=1)

    light = one_stage.radiance()[0]
    assert_allclose((light[0, 0, 0], light[16, 16, 0]), (8 / np.pi, 0), atol=0.01)
    one_stage.light("directional", shadow=True)
    with pytest.raises(UsageError, match="More than 8 directional lights cast shadows"):
        one_stage.draw()


@pytest.mark.parametrize("count", [12, 60])
def test_every_lamp_of_many_casts_its_shadow(stage, count):
    places = [(4 * nth - 2 * count + 2, 0, 0) for nth in range(count)]
    stage.quad(place(scale=200), **MATTE)
    stage.look(Camera.orthographic(place((0, 0, 5)), 4))
    for x, y, _ in places:
        stage.light("omni", place((x, y, 1)), range=1.9, shadow=True)
        caster = stage.quad(place((x, y, 0.5), scale=0.2))
        stage.server.instance_geometry_set_cast_shadows_setting(caster, "shadows_only")

    light = stage.radiance((9 * count, 9))[0][4, :, 0].reshape(count, 9)

    assert_allclose(light[:, 4], 0, atol=1e-3)  # under each lamp
    assert_allclose(light[:, 2], (1 - (1 + (8 / 9) ** 2) ** 2 / 1.9**4) / (1 + (8 / 9) ** 2) ** 1.5 / np.pi, rtol=0.02)


def test_a_frame_may_see_none_of_the_lamps_that_cast(null):
    null.quad()
    null.light("omni", place((0, 0, 50)), range=1, shadow=True)

    null.draw()

    assert (null.info.objects, null.info.shadow_maps_drawn) == (1, 0)


@pytest.mark.parametrize("side", [4, 8], ids=["as large", "larger"])
@pytest.mark.parametrize(
    ("material", "slot", "redraws"),
    [
        ({}, "base_color_map", False),
        ({"alpha_mode": "mask"}, "normal_map", False),
        ({"alpha_mode": "blend", "emissive": (1, 1, 1)}, "emissive_map", False),
        ({"transmission": 1}, "base_color_map", False),
        ({"alpha_mode": "mask"}, "base_color_map", True),
        ({"transmission": 1}, "transmission_map", True),
    ],
)
def test_a_textures_update_redraws_only_the_maps_that_it_cuts(null, material, slot, redraws, side):
    texture = null.server.texture_2d_create(np.zeros((4, 4, 4), np.uint8))
    null.wall()
    null.quad(place((0.3, 0.2, 1), scale=0.4), **material, **{slot: texture})
    add_light(null, "directional")
    assert maps_drawn(null) > 0

    null.server.texture_2d_update(texture, np.ones((side, side, 4), np.uint8))

    assert (maps_drawn(null) > 0) == redraws


def test_a_caster_that_moves_as_its_texture_grows_shows_both(one_stage):
    texture = one_stage.server.texture_2d_create(np.zeros((1, 1), np.uint8))
    one_stage.wall(**MATTE)
    caster = one_stage.quad(place((-1, 0.2, 1), scale=0.4), base_color_map=texture, **MATTE)
    add_light(one_stage, "directional")
    one_stage.draw()

    one_stage.server.texture_2d_update(texture, np.full((2, 2), 255, np.uint8))
    one_stage.server.instance_set_transform(caster, moved := place((0, 0, 1), scale=0.4))

    assert_shadow_of(one_stage, "directional", triangles_of(moved))
    assert_allclose(share_lit(one_stage, "directional")[0][48, 48], 1, atol=0.01)
