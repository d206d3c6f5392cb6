import numpy as np
import pytest
from pyglm import glm

import vitrail
from tests.support.calls import python_calls
from tests.support.optics import decode, encode
from tests.support.shaders import PLACED, assert_levels, program
from tests.support.stage import QUAD, QUAD_TRIANGLES, Stage, place
from vitrail import Camera, Renderer, UsageError

RED, GREEN, BLUE, BLACK, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0), (1, 1, 1)
# Each column of pixels is as wide as the square, and `column(n)` puts the square there.
COLUMNS = Camera.from_bounds(-1, 7, -1, 1, near=-10, far=10)


def column(index, z=0.0):
    return place((2 * index, 0, z))


def shown(linear):
    return encode(np.array(linear, float)) / 255


@pytest.mark.parametrize("msaa", [1, 4])
def test_a_scene_equals_the_same_retained_instances(easel, msaa):
    server, camera = easel.server, Camera.look_at((1, 3, 6), (0, 0, 0))
    server.viewport_set_size(easel.viewport, 48, 32)
    server.viewport_set_msaa_3d(easel.viewport, msaa)
    server.environment_set_tonemap(easel.environment, "neutral")
    easel.sky(np.full((4, 8, 3), 0.2))
    easel.background("environment")
    objects = [
        (easel.quad_mesh(), place((0, -1, 0), facing=(0, -1, 0), scale=3)),
        (easel.sphere_mesh(base_color=RED, roughness=0.3), place((-1, 0, 0))),
        (easel.sphere_mesh(base_color=(0, 0, 1, 0.5), alpha_mode="blend"), place((0.5, 0, 1))),
    ]
    lights = [
        (server.directional_light_create(intensity=2, shadow=True, shadow_splits=1), place(facing=(1, -2, -1))),
        (server.omni_light_create(intensity=9, range=6), place((2, 1, 2))),
    ]
    with easel.renderer.begin_scene(camera, easel.environment, lights):
        for mesh, transform in objects:
            easel.renderer.submit(mesh, None, transform)
    immediate = easel.show()

    easel.look(camera)
    for base, transform in objects + lights:
        easel.add(base, transform)
    np.testing.assert_array_equal(immediate, easel.show())
    assert len(np.unique(immediate.reshape(-1, 4), axis=0)) > 100


def test_equal_submissions_merge_and_unseen_ones_are_culled(easel):
    renderer, other = easel.renderer, easel.quad_mesh(unlit=True, base_color=BLUE)
    with renderer.begin_scene(COLUMNS):
        renderer.submit(easel.square, easel.flat(RED), column(0))
        renderer.submit(other, None, glm.translate((2, 0, 0)))
        renderer.submit(easel.square, None, [column(2), column(9)], color=[GREEN, WHITE])
        renderer.submit(easel.square, None, column(3).astype(int), color=(1, 1, 0))
    assert_levels(easel.show(), [RED, BLUE, GREEN, (1, 1, 0)], atol=0)
    info = easel.server.get_rendering_info()
    assert (info.objects, info.draw_calls) == (4, 2)
    assert_levels(easel.show(), BLACK, atol=0)  # it lasted for one frame


def test_blended_ones_go_back_to_front_and_at_one_depth_as_submitted(easel):
    renderer = easel.renderer
    red, green = (
        easel.flat((*RED, 0.5), blend_mode="mix"),
        easel.flat((*GREEN, 0.5), blend_mode="mix", double_sided=True),
    )
    with renderer.begin_scene(COLUMNS):
        for material, transform in [
            *((red, column(0, 1)), (green, column(0, -1))),
            *((green, column(1, 1)), (red, column(1, -1))),
            *((green, column(2)), (red, column(2))),
            *((red, column(3)), (green, column(3))),
        ]:
            renderer.submit(easel.square, material, transform)
    assert_levels(easel.show(), shown([(0.5, 0.25, 0), (0.25, 0.5, 0)] * 2))


def test_arguments_are_taken_by_value(one_easel):
    renderer, server = one_easel.renderer, one_easel.server
    one, many, color = column(0), np.array([column(1)]), np.array((1.0, 0, 0), np.float32)
    with renderer.begin_scene(COLUMNS, one_easel.environment):
        renderer.submit(one_easel.square, None, one, color=color)
        renderer.submit(one_easel.square, None, many, color=color)
        one[:] = many[:] = column(3)
        color[:] = 1
        server.environment_set_background(one_easel.environment, BLUE)
    assert_levels(one_easel.show(), [RED, RED, BLACK, BLACK], atol=0)


@pytest.mark.parametrize("msaa", [1, 4])
def test_flush_draws_with_the_present_values_and_keeps_the_depth(easel, msaa):
    renderer, server = easel.renderer, easel.server
    server.viewport_set_msaa_3d(easel.viewport, msaa)
    material = server.material_create(shader=server.shader_create(program("tint, 1", "uniform vec3 tint;", PLACED)))
    with renderer.begin_scene(COLUMNS):
        for tint, transforms in (RED, [column(0), column(1), column(2)]), (GREEN, [column(1, -1), column(2)]):
            server.material_set_param(material, "tint", tint)
            renderer.submit(easel.square, material, transforms)
            renderer.flush()
        server.material_set_param(material, "tint", BLUE)
    assert_levels(easel.show(), [RED, RED, GREEN, BLACK], atol=0)


@pytest.mark.parametrize("first", [0, 1])
def test_lines_stay_whole_on_a_surface_across_a_flush(easel, first):
    easel.server.viewport_set_size(easel.viewport, 64, 48)
    ends = np.array([[(t, -0.9, 0), (t, 0.9, 0), (-0.9, t, 0), (0.9, t, 0)] for t in (-0.6, 0, 0.6)]).reshape(-1, 3)
    lines = easel.mesh(ends, primitive="lines", material={"base_color": RED})
    floor = easel.mesh(QUAD, QUAD_TRIANGLES, material={"base_color": BLUE, "unlit": True})

    def red(*meshes):
        with easel.renderer.begin_scene(Camera.look_at((1, -2, 1.5), (0, 0, 0))):
            for mesh in meshes:
                easel.renderer.submit(mesh)
                easel.renderer.flush()
        return (np.asarray(easel.show())[..., 0] > 0).sum()

    assert red(*np.roll([lines, floor], first)) == red(lines) > 100


def test_a_mesh_may_be_updated_or_freed_once_it_is_drawn(easel):
    renderer, server = easel.renderer, easel.server
    mesh = easel.mesh(QUAD, QUAD_TRIANGLES, material={"unlit": True}, dynamic=True)
    with renderer.begin_scene(COLUMNS):
        renderer.draw_indexed(mesh)
        server.mesh_surface_update(mesh, positions=QUAD + np.array((4, 0, 0)))
        renderer.submit(mesh)
    server.free_rid(mesh)
    assert_levels(easel.show(), [WHITE, BLACK, WHITE, BLACK], atol=0)


def test_a_sky_is_drawn_once_under_all_pieces(one_easel):
    one_easel.sky(np.full((4, 8, 3), 0.5))
    one_easel.background("environment")
    with one_easel.renderer.begin_scene(COLUMNS, one_easel.environment):
        for index in (0, 1):
            one_easel.renderer.submit(one_easel.square, one_easel.flat((*RED, 0.5), blend_mode="mix"), column(index))
            one_easel.renderer.flush()
    assert_levels(one_easel.show(), shown([(0.75, 0.25, 0.25)] * 2 + [(0.5, 0.5, 0.5)] * 2))


@pytest.mark.parametrize("mode", ["mix", "add"])
def test_scenes_lie_over_each_other_and_over_the_viewports_own(easel, mode):
    easel.look(COLUMNS)
    easel.background((0.2, 0.4, 0.6))
    easel.quad(column(0), unlit=True, base_color=RED)
    under = np.array([RED, GREEN, *[decode((0.2, 0.4, 0.6))] * 2])
    for material, transforms in [
        (easel.flat(GREEN), [column(1, 5)]),
        (easel.flat((1, 1, 1, 0.25), blend_mode=mode), [column(0), column(1), column(2)]),
        (easel.flat(BLUE), [column(9)]),
    ]:
        with easel.renderer.begin_scene(COLUMNS):
            easel.renderer.submit(easel.square, material, transforms)
    under[:3] = under[:3] * (0.75 if mode == "mix" else 1) + 0.25
    assert_levels(easel.show(), shown(under))


def test_each_submission_has_its_user_matrix(easel):
    renderer, server = easel.renderer, easel.server
    code = program("vitrail_user_matrix[0].rgb * vitrail_instance_color.rgb, 1", '#include "vitrail.glsl"', PLACED)
    material = server.material_create(shader=server.shader_create(code))
    with renderer.begin_scene(COLUMNS):
        renderer.submit(easel.square, material, column(0))
        renderer.submit(easel.square, material, column(1), user_matrix=np.full((4, 4), 0.4), color=BLUE)
        renderer.submit(easel.square, material, [column(2), column(3)], user_matrix=np.eye(4)[[1, 0, 2, 3]])
    assert_levels(easel.show(), [RED, (0, 0, 0.4), GREEN, GREEN])


def test_clear_viewport_and_draw_indexed(easel):
    renderer = easel.renderer
    easel.wall(unlit=True)
    renderer.set_clear_color((0.2, 0.4, 0.6))
    renderer.clear()
    renderer.set_viewport(1, 0, 2, 1)
    renderer.draw_indexed(easel.square, easel.flat(RED), place((1, 0, 0)))
    renderer.set_viewport(3, 1, 2, 2)  # partly outside
    renderer.set_blend_mode("add")
    renderer.draw_indexed(easel.square, easel.flat((0.1, 0, 0)))
    renderer.draw_indexed(easel.square, easel.flat((0, 0.1, 0)))

    expected = np.full((2, 4, 3), (0.2, 0.4, 0.6))
    expected[0, 2], expected[1, 3] = RED, shown(decode((0.2, 0.4, 0.6)) + np.array((0.1, 0.1, 0)))
    for picture in (renderer.read().color, renderer.read().color, easel.show()):
        assert_levels(picture, expected)


def test_draw_indexed_tests_depth_and_may_draw_some_indices(one_easel):
    renderer = one_easel.renderer
    renderer.draw_indexed(one_easel.square, one_easel.flat(RED), place((0, 0, 0.5)), count=4)
    renderer.draw_indexed(one_easel.square, one_easel.flat(GREEN))
    assert_levels(one_easel.show(), [[GREEN, GREEN, GREEN, RED], [GREEN, RED, RED, RED]], atol=0)


def test_a_mesh_that_is_drawn_again_shows_as_it_is_at_each_call(one_easel):
    easel, server, renderer = one_easel, one_easel.server, one_easel.renderer
    mesh, paint = easel.mesh(QUAD / (4, 1, 1), QUAD_TRIANGLES, dynamic=True), easel.flat(RED)
    for _ in range(3):
        server.material_set_param(paint, "base_color", RED)
        server.mesh_surface_update(mesh, 0, positions=QUAD / (4, 1, 1))
        renderer.clear()
        renderer.draw_indexed(mesh, paint, place((-0.75, 0, 0)))
        renderer.draw_indexed(mesh, paint, place((-0.25, 0, 0)) @ np.diag((-1, 1, 1, 1)))
        server.material_set_param(paint, "base_color", GREEN)
        renderer.draw_indexed(mesh, paint, place((0.25, 0, 0)))
        server.mesh_surface_update(mesh, 0, positions=QUAD / (4, 1, 1) + (10, 0, 0))
        renderer.draw_indexed(mesh, paint, place((-9.25, 0, 0)))
        assert_levels(easel.show(), [[RED, RED, GREEN, GREEN]] * 2, atol=0)


def test_drawing_a_mesh_again_takes_under_half_the_calls(one_easel):
    server, mesh, places = one_easel.server, one_easel.square, iter(np.linspace(0, 0.5, 99))

    def draw(material):
        one_easel.renderer.draw_indexed(mesh, material, place((next(places), 0, 0)))

    paint, others = one_easel.flat(RED), iter([server.material_create(unlit=True) for _ in range(9)])
    assert python_calls(lambda: draw(paint)) < python_calls(lambda: draw(next(others))) / 2


def test_a_camera_from_bounds_has_a_position_and_a_roll(one_easel):
    camera = Camera.from_bounds(0, 8, -2, 2, position=(10, 20, 0), roll=90)
    with one_easel.renderer.begin_scene(camera):
        one_easel.renderer.submit(one_easel.square, None, place((10 - 1, 20 + 5, 0)))  # 5 to its right, and 1 up
    assert np.argwhere(one_easel.show()[..., 0]).tolist() == [[0, 2]]
    with pytest.raises(UsageError, match="a width and a height"):
        Camera.from_bounds(0, 8, 4, 4)


@pytest.mark.parametrize(
    ("bounds", "pixel"), [((0, 8, 4, 0), [0, 2]), ((8, 0, 0, 4), [1, 1]), ((8, 0, 4, 0), [0, 1])], ids=str
)
def test_reversed_bounds_mirror_the_picture_and_keep_the_front_faces(easel, bounds, pixel):
    camera = Camera.from_bounds(*bounds)
    with easel.renderer.begin_scene(camera):
        easel.renderer.submit(easel.square, None, place((5, 1, 0)))
        easel.renderer.submit(easel.square, None, place((1, 3, 0), facing=(0, 0, 1)))  # its back is turned
    assert np.argwhere(easel.show()[..., 0]).tolist() == [pixel]
    np.testing.assert_allclose(camera.project((5, 1, 0), (4, 2))[0], pixel[::-1], atol=1e-12)


def test_calls_out_of_order_are_refused(one_easel):
    renderer = one_easel.renderer
    for call in (renderer.flush, renderer.end_scene, lambda: renderer.submit(one_easel.square)):
        with pytest.raises(UsageError, match="outside a scene"):
            call()
    renderer.begin_scene(COLUMNS)
    renderer.submit(one_easel.square)
    other = Renderer(one_easel.main, one_easel.viewport)
    for call in (renderer.clear, renderer.read, renderer.reset_viewport, lambda: other.begin_scene(COLUMNS)):
        with pytest.raises(UsageError, match=r"scene is (still )?open"):
            call()
    renderer.end_scene()
    assert_levels(one_easel.show(), [WHITE, BLACK, BLACK, BLACK], atol=0)


def test_a_scene_left_open_or_broken_off_spoils_no_later_frame(one_easel):
    renderer = one_easel.renderer
    renderer.begin_scene(COLUMNS)
    renderer.submit(one_easel.square, None, column(0))
    with pytest.raises(UsageError, match="while a scene was open"):
        one_easel.show()
    with pytest.raises(ZeroDivisionError), renderer.begin_scene(COLUMNS):
        renderer.submit(one_easel.square, None, column(1))
        renderer.flush()
        renderer.submit(one_easel.square, None, 1 / 0)
    with renderer.begin_scene(COLUMNS):
        renderer.submit(one_easel.square, None, column(2))
    assert_levels(one_easel.show(), [BLACK, BLACK, WHITE, BLACK], atol=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mesh": None}, "Expected a mesh RID"),
        ({"mesh": [1]}, "Expected a mesh RID"),
        ({"material": np.eye(4)}, "Expected a material RID"),
        ({"transform": np.eye(3)}, r"shape \(3, 3\)"),
        ({"transform": np.eye(4).ravel()}, r"shape \(16,\)"),
        ({"transform": place((1, 2, 3)).T}, "may need transposing"),
        ({"transform": place((np.nan, 0, 0))}, "is nan"),
        ({"transform": [np.eye(4), place((1e39, 0, 0))]}, r"transform\[1, 0, 3\]"),
        ({"transform": "here"}, "must be numbers"),
        ({"color": (1, 1, 1, 2)}, "alpha of color"),
        ({"color": (np.nan, 1, 1)}, "is nan"),
        ({"color": ("a", "b", "c")}, "must be numbers"),
        ({"color": [RED] * 3, "transform": [np.eye(4)] * 2}, "color has shape"),
        ({"color": RED, "user_matrix": 1}, "user_matrix has shape"),
    ],
)
def test_a_bad_submission_is_refused_at_the_call_and_leaves_the_others(one_easel, arguments, message):
    with one_easel.renderer.begin_scene(COLUMNS):
        with pytest.raises(UsageError, match=message):
            one_easel.renderer.submit(**{"mesh": one_easel.square, **arguments})
        one_easel.renderer.submit(one_easel.square, None, column(1))
        one_easel.renderer.submit(one_easel.square, None, [])
    assert_levels(one_easel.show(), [BLACK, WHITE, BLACK, BLACK], atol=0)


def test_retained_scenes_are_not_sorted_again_and_memory_is_steady(one_easel):
    renderer, server = one_easel.renderer, one_easel.server
    one_easel.wall(unlit=True)
    one_easel.show()
    before, stamp, memory = server.get_rendering_info(), server.scenario_get_stamp(one_easel.scenario), set()
    for frame in range(4):
        renderer.set_viewport(0, 0, 1 + frame % 2, 2 - frame % 2)
        renderer.draw_indexed(one_easel.square)
        one_easel.show()
        memory.add(server.get_rendering_info().texture_memory)
    assert len(memory) == 1
    assert server.scenario_get_stamp(one_easel.scenario) == stamp
    one_easel.show()
    assert server.get_rendering_info().texture_memory == before.texture_memory


@pytest.mark.parametrize("flags", [[], ["--render-thread", "separate"], ["--disable-render-loop"]], ids=str)
def test_layers_draw_on_the_window_frame_by_frame(flags):
    class Step(vitrail.Layer):
        def on_update(self, timestep):
            renderer = Renderer(self.main)
            with renderer.begin_scene(COLUMNS):
                renderer.submit(square, None, column(self.main.frame_count))

    with vitrail.Main.setup(["--headless", "--resolution", "4x2", *flags]) as main, Stage(main) as stage:
        square = stage.quad_mesh(unlit=True)
        main.push_layer(Step())
        for frame in range(3):
            main.iteration()
            assert np.flatnonzero(main.capture().color[0, :, 0] == 255).tolist() == [frame]


@pytest.mark.parametrize("alpha", [0, 1])
def test_the_canvas_goes_on_top(one_easel, alpha):
    renderer, painter = one_easel.renderer, vitrail.Painter(one_easel.main.rendering_server)
    renderer.set_clear_color((0, 0, 0, alpha))
    renderer.clear()
    with renderer.begin_scene(COLUMNS):
        renderer.submit(one_easel.square, one_easel.flat(RED), column(0))
    with painter.begin(one_easel.viewport):
        painter.draw_rect((0, 0, 2, 2), (0, 0, 1, 0.5))
    assert_levels(one_easel.show()[:, :2], [(0.5, 0, 0.5, 1), (0, 0, 0.5, 1) if alpha else (0, 0, 1, 0.5)])


def test_a_scenario_hides_lights_and_is_shaded_by_what_is_submitted(easel):
    renderer, white = easel.renderer, easel.server.material_create(specular=0)
    easel.wall(specular=0, base_color=BLUE)
    easel.light("directional", place(facing=(-1, 0, -1)), intensity=np.pi * 2**0.5, shadow=True, shadow_splits=1)
    with renderer.begin_scene(COLUMNS, scenario=easel.scenario):
        renderer.submit(easel.square, white, [column(1, 2), column(2, -1)], color=RED)
        renderer.flush()
        renderer.submit(easel.square, white, column(3, 1), color=GREEN)
    assert_levels(easel.show(), [BLACK, RED, BLUE, GREEN])
    assert easel.server.get_rendering_info().objects == 4  # the wall is drawn once


def test_a_depth_prepass_and_glow_change_nothing_for_own_shaders_and_pieces():
    settings = {"rendering/driver/depth_prepass/enable": True}
    with vitrail.Main.setup(["--headless", "--resolution", "4x2"], settings=settings) as main, Stage(main) as stage:
        renderer, server = Renderer(main), stage.server
        server.environment_set_glow(stage.environment, True, threshold=5)
        square = stage.quad_mesh(unlit=True, base_color=BLUE)
        holed = program("1, 0, 0, 1", vertex=PLACED).replace("{ color", "{ if (place.x < 0.0) discard; color")
        material = server.material_create(shader=server.shader_create(holed))
        for in_pieces in (False, True):
            with renderer.begin_scene(COLUMNS, stage.environment):
                renderer.submit(square, material, place((1, 0, 1), scale=2))
                if in_pieces:
                    renderer.flush()
                renderer.submit(square, None, [column(0), column(1), column(2)])
            assert_levels(renderer.read().color, [BLUE, RED, BLUE, BLACK], atol=0)


def test_a_colour_with_alpha_is_see_through_on_an_opaque_material(easel):
    renderer, red = easel.renderer, easel.flat(RED)
    with renderer.begin_scene(COLUMNS):
        renderer.submit(easel.square, red, column(0, 1), color=(1, 1, 1, 0.25))
        renderer.submit(easel.square, red, [column(1, 1), column(2, 1)], color=[(1, 1, 1, 0.5), (1, 1, 1, 1)])
        renderer.submit(easel.square, easel.flat(BLUE), [column(index) for index in range(4)])
    assert_levels(easel.show(), shown([(0.25, 0, 0.75), (0.5, 0, 0.5), RED, BLUE]))


@pytest.mark.parametrize("output", ["depth", "normal", "id", "hdr"])
def test_outputs_that_would_lack_what_was_submitted_are_refused(one_easel, output):
    server, viewport = one_easel.server, one_easel.viewport
    one_easel.look(COLUMNS)
    with one_easel.renderer.begin_scene(COLUMNS):
        one_easel.renderer.submit(one_easel.square)
    with pytest.raises(UsageError, match=f"colour only, so {output} would"):
        server.viewport_render(viewport, outputs=("color", output))
    assert not server.viewport_render(viewport, COLUMNS, outputs=(output,)).arrays[output].any()
    assert (one_easel.show()[0, 0] == 255).all()
    assert not server.viewport_render(viewport, outputs=(output,)).arrays[output].any()
