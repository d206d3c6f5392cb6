"""A surface function keeps the engine's light and shadows."""

import numpy as np
import pytest

from tests.support.optics import reflected, unit
from tests.support.shaders import PLACED, assert_levels, own_quad, pixel_centers, program, surface
from tests.support.stage import place
from vitrail import Camera

FROM_ABOVE = Camera.orthographic(place((0, 0, 5)), height=2)
SHIFT = "uniform float shift; void vertex(inout Vertex v) { v.position.x += shift; }"


def test_it_is_lit_as_gltf_says(stage):
    body = "s.albedo = vec3(0.8, 0.4, 0.2); s.metallic = 0.3; s.roughness = 0.5; s.emission = vec3(0, 0, glow);"
    own_quad(stage, surface(f"{body} s.normal = vec3(0, 1, 4);", "uniform float glow;"), place(scale=20), glow=2)
    stage.light("directional", place(facing=(-1, 0, -1)), intensity=3)

    light, points = stage.radiance((8, 8))
    expected = 3 * reflected(unit((0, 1, 4)), unit((0, 0, 5) - points), unit((1, 0, 1)), (0.8, 0.4, 0.2), 0.3, 0.5)
    np.testing.assert_allclose(light, expected + np.array((0, 0, 2)), rtol=0.01)


@pytest.mark.parametrize(
    ("body", "standard"),
    [
        ("", {}),
        ("s.clearcoat = 1.0; s.clearcoat_roughness = 0.3;", {"clearcoat": 1, "clearcoat_roughness": 0.3}),
        ("s.sheen_color = vec3(1, 0, 0); s.sheen_roughness = 0.5;", {"sheen_color": (1, 0, 0), "sheen_roughness": 0.5}),
    ],
)
def test_it_equals_the_standard_material_of_the_same_values(one_stage, body, standard):
    one_stage.light("omni", place((1, 2, 3)), intensity=20, range=9)
    one_stage.server.environment_set_ambient_light(one_stage.environment, (0.1, 0.2, 0.3))
    ball = one_stage.sphere(**standard)
    expected = one_stage.draw().color
    own = one_stage.server.material_create(shader=one_stage.server.shader_create(surface(body)))
    one_stage.server.instance_geometry_set_material_override(ball, own)
    np.testing.assert_allclose(one_stage.draw().color, expected, atol=1)


def test_what_it_is_given(stage):
    vertex = "in float heat; out float warm; void vertex(inout Vertex v) { warm = heat; v.uv0.y = 0.25; }"
    body = "s.emission = vec3(vitrail_position.x, vitrail_uv.y + warm, vitrail_user_matrix[3].z + s.albedo.g);"
    arrays = {"colors": [(0, 0.5, 0)] * 4, "attributes": {"heat": [2] * 4}}
    _, instance = own_quad(stage, surface(body, "in float warm;", vertex), place((10, 0, 0)), arrays=arrays)
    stage.server.instance_set_user_matrix(instance, place((0, 0, 3)))

    cameras = [Camera.orthographic(place((x, 0, 5)), height=1) for x in (9.5, 10.5)]
    for camera, light in zip(cameras, stage.draw((2, 2), ("hdr",), cameras=cameras).hdr, strict=True):
        np.testing.assert_allclose(light[..., 0], camera.position[0] + pixel_centers(2, 2)[..., 0] / 2, rtol=1e-3)
        np.testing.assert_allclose(light[..., 1:3], np.broadcast_to((2.25, 3.5), (2, 2, 2)), rtol=1e-3)


def shadow_on_the_floor(stage):
    """The sun comes from the right, so a caster 2 m up shades the floor 2 m to its left."""
    return (stage.draw((8, 1), cameras=Camera.orthographic(place((0, 0, 1)), height=1)).color[0, :, 0] < 50).tolist()


def sunlit_floor(stage):
    stage.light("directional", place(facing=(-1, 0, -1)), intensity=3, shadow=True, shadow_splits=1)
    own_quad(stage, surface(""), place(scale=6))


def test_shadows_follow_its_vertices_its_holes_and_the_time(stage):
    sunlit_floor(stage)
    vertex = "void vertex(inout Vertex v) { v.position.x += vitrail_time; }"
    own_quad(
        stage, surface("s.alpha = vitrail_uv.x; s.alpha_cutoff = 0.5;", "", vertex), place((0, 0, 2)), cull_margin=1
    )

    stage.server.set_shader_time(0)
    assert np.flatnonzero(shadow_on_the_floor(stage)).tolist() == [2]
    stage.server.set_shader_time(1)
    assert np.flatnonzero(shadow_on_the_floor(stage)).tolist() == [3]


def test_a_program_casts_a_shadow_if_it_uses_the_engines_projection(stage):
    sunlit_floor(stage)
    own_quad(stage, program("1", vertex=PLACED), place((0, 0, 2)))
    at_the_far_plane = program("1").replace("vec4(position, 1.0)", "vec4(position.xy, 0.99, 1.0)")
    own_quad(stage, at_the_far_plane, place((4, 0, 2)))
    assert np.flatnonzero(shadow_on_the_floor(stage)).tolist() == [1, 2]


def test_a_margin_keeps_what_was_moved_from_being_culled(one_stage):
    one_stage.look(FROM_ABOVE)
    material, _ = own_quad(one_stage, surface("s.emission = vec3(1);", "", SHIFT), place((-5, 0, 0)), shift=5)
    assert_levels(one_stage.draw((2, 2)).color, (0, 0, 0))
    assert one_stage.server.get_rendering_info().objects == 0
    one_stage.server.material_set_param(material, "cull_margin", 5)
    assert_levels(one_stage.draw((2, 2)).color, (1, 1, 1))
