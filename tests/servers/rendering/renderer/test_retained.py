"""A frame in which nothing has changed is replayed, and one in which anything has is not."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.device.commands import RenderPass, WriteBuffer
from vitrail.servers.rendering.device.resources import Buffer, Texture

from tests.support.calls import python_calls
from tests.support.null_stage import null_stage, render_passes, uploads
from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS, place
from vitrail import BlendShape, Camera, ProceduralSky


def twenty_objects(stage):
    meshes = [stage.quad_mesh(base_color=(nth / 4, 1, 1)) for nth in range(4)]
    for nth in range(20):
        stage.add(meshes[nth % 4], place((nth / 10 - 1, 0, -nth / 10), scale=0.1))
    stage.light("directional", shadow=True)
    stage.light("omni", place((0, 0, 1)), shadow=True)
    stage.server.viewport_set_size(stage.viewport, 32, 32)


def test_an_unchanged_frame_draws_the_same_and_uploads_nothing(null):
    twenty_objects(null)
    first = null.commands()

    second = null.commands()

    assert uploads(first) and not uploads(second)
    assert render_passes(second) == render_passes(first, "forward")
    assert (null.info.objects, null.info.draw_calls, null.info.shadow_maps_drawn) == (20, 4, 0)


def test_an_unchanged_frame_makes_under_100_python_calls_above_the_driver():
    with null_stage(validated=False) as stage:
        twenty_objects(stage)
        render = stage.server.viewport_render

        assert python_calls(lambda: render(stage.viewport)) < 100


def test_an_unchanged_frame_makes_under_250_python_calls_with_the_driver(stage):
    twenty_objects(stage)
    render = stage.server.viewport_render

    assert python_calls(lambda: render(stage.viewport)) < 250


EDITS = {
    "move": lambda s: s.server.instance_set_transform(s.thing, place((0.5, 0, 1))),
    "hide": lambda s: s.server.instance_set_visible(s.thing, False),
    "free instance": lambda s: s.server.free_rid(s.thing),
    "add instance": lambda s: s.add(s.shape, place((1, 1, 2), scale=0.3)),
    "id": lambda s: s.server.instance_set_id(s.thing, 77),
    "morph": lambda s: s.server.instance_set_blend_shape_weights(s.thing, [0.5]),
    "vertices": lambda s: s.server.mesh_surface_update(s.shape, 0, positions=QUAD / 2),
    "factor": lambda s: s.server.material_set_param(s.paint, "base_color", (0, 1, 0)),
    "uniform": lambda s: s.server.material_set_param(s.paint, "emissive", (1, 0, 0)),
    "texels": lambda s: s.server.texture_2d_update(s.texture, [[0.2]]),
    "texture size": lambda s: s.server.texture_2d_update(s.texture, [[0.2, 0.1]]),
    "free mesh": lambda s: s.server.free_rid(s.shape),
    "light": lambda s: s.server.light_set_param(s.lamp, "intensity", 3),
    "move light": lambda s: s.server.instance_set_transform(s.placed_lamp, place((-1, 0, 3))),
    "camera": lambda s: s.look(Camera.look_at((1, 0, 5), (0, 0, 0))),
    "layers": lambda s: s.server.camera_set_cull_mask(s.camera, 2),
    "ambient": lambda s: s.server.environment_set_ambient_light(s.environment, (1, 0, 0)),
    "background": lambda s: s.background((0, 0, 1)),
    "sky": lambda s: s.sky(np.ones((4, 8, 3))),
    "transparent": lambda s: s.server.viewport_set_transparent_background(s.viewport, True),
}


@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_shows_as_it_does_in_a_new_viewport(one_stage, edit):
    s, server, outputs = one_stage, one_stage.server, ("color", "id")
    s.texture = server.texture_2d_create([[1.0]])
    s.paint = server.material_create(base_color_map=s.texture)
    shapes = [BlendShape(positions=QUAD)]
    s.shape = s.mesh(QUAD, QUAD_TRIANGLES, uvs=QUAD_UVS, blend_shapes=shapes, material=s.paint, dynamic=True)
    s.thing, s.lamp = s.add(s.shape, place((0, 0, 1), scale=0.4)), server.omni_light_create(intensity=9, shadow=True)
    s.placed_lamp, _ = s.add(s.lamp, place((1, 0, 3))), s.quad(place(scale=1.5))
    before = [s.draw(outputs=outputs) for _ in range(2)]
    assert_array_equal(before[0].color, before[1].color)

    EDITS[edit](s)
    after = s.draw(outputs=outputs)

    server.free_rid(s.viewport)
    s.viewport = server.viewport_create()
    server.viewport_set_scenario(s.viewport, s.scenario)
    server.viewport_attach_camera(s.viewport, s.camera)
    server.viewport_set_transparent_background(s.viewport, edit == "transparent")
    fresh = s.draw(outputs=outputs)
    assert_array_equal(after.color, fresh.color)
    assert_array_equal(after.id, fresh.id)
    assert (after.color != before[0].color).any() or (after.id != before[0].id).any()


def test_a_replay_outlives_the_growth_of_a_table_that_another_scenario_caused(one_stage):
    server = one_stage.server
    mesh = one_stage.mesh(QUAD, QUAD_TRIANGLES, blend_shapes=[BlendShape(positions=QUAD)], material={"unlit": True})
    server.instance_set_blend_shape_weights(one_stage.add(mesh), [0.5])
    before, elsewhere = one_stage.draw().color, server.scenario_create()

    others = server.instances_create(mesh, elsewhere, np.tile(np.eye(4), (5, 1, 1)))
    server.instances_set_blend_shape_weights(others, np.ones((5, 4096)))
    server.viewport_render(
        server.viewport_create(), [Camera.perspective(place((0, 0, 5)))], scenarios=[elsewhere], size=(2, 2)
    )

    assert_array_equal(one_stage.draw().color, before)


def test_a_frame_of_mere_motion_sends_the_camera_and_the_transforms_and_the_same_render_pass(null):
    things = null.server.instances_create(null.quad_mesh(), null.scenario, np.tile(place(scale=0.1), (9, 1, 1)))
    null.light("directional")
    first = null.commands()

    null.server.instances_set_transforms(things, np.tile(place((0.1, 0, 0), scale=0.1), (9, 1, 1)))
    null.look(Camera.look_at((0.2, 0, 5), (0, 0, 0)))
    second = null.commands()

    assert [write.buffer.label for write in uploads(second)] == ["views: views", "instancing: transforms"]
    assert render_passes(second)[0] is render_passes(first)[0]


def work_of(commands, contents):
    """The render passes as plain values, with what their stream buffers hold. `contents` keeps track of that."""

    def plain(value):
        if isinstance(value, Buffer | Texture):
            return value.label, contents.get(value)
        return [*map(plain, value)] if isinstance(value, tuple | list) else value

    work = []
    for command in commands:
        if isinstance(command, WriteBuffer) and command.buffer.stream:
            contents[command.buffer] = command.data.tobytes()
        elif isinstance(command, RenderPass) and command.label != "shadows":  # which viewports share
            work.append(plain(command))
    return work


SETTINGS = {
    "sun": lambda s: None,
    "shadows": lambda s: s.light("directional", shadow=True),
    "lamp": lambda s: s.light("omni", place((0, 0, 1)), range=3),
    "sky": lambda s: (s.sky(np.ones((4, 8, 3))), s.background("environment")),
    "procedural sky": lambda s: (s.sky(ProceduralSky()), s.background("environment")),
    "fog": lambda s: s.server.environment_set_fog(s.environment, True),
    "glow": lambda s: s.server.environment_set_glow(s.environment, True),
    "occlusion": lambda s: s.server.environment_set_ssao(s.environment, True),
    "blending": lambda s: s.quad(place((3, 0, 1)), base_color=(1, 1, 1, 0.5), alpha_mode="blend"),
    "glass": lambda s: s.quad(place((3, 0, 1)), transmission=1.0),
}


@pytest.mark.parametrize("msaa", [1, 4])
@pytest.mark.parametrize("setting", SETTINGS)
def test_frames_of_mere_motion_do_the_work_of_a_new_viewport(null, setting, msaa):
    server, random, contents = null.server, np.random.default_rng(1), {}
    meshes = [null.quad_mesh(), null.sphere_mesh(), null.quad_mesh(unlit=True)]
    transforms = np.tile(place(scale=0.3), (12, 1, 1))
    things = server.instances_create(np.resize(meshes, 12), null.scenario, transforms)
    SETTINGS[setting](null)
    kept, sun = null.viewport, null.light("directional")

    for frame in range(8):
        if frame % 4:
            transforms[:, :3, 3] += random.normal(size=(12, 3)) * (1e-3 if frame % 2 else 1)
            transforms[0, 0, 0] *= -1 if frame == 5 else 1
            server.instances_set_transforms(things, transforms)
        if frame > 3:
            server.instance_set_transform(sun, Camera.look_at((frame, 1, 1), (0, 0, 0)).transform)
        null.look(Camera.look_at((0, 0, 5), (8 * (frame // 3 % 2) - 3, 0, 0)))
        new = server.viewport_create()
        server.viewport_set_scenario(new, null.scenario)
        server.viewport_attach_camera(new, null.camera)
        work = []
        for null.viewport in kept, new:
            work.append(work_of(null.commands(outputs=("color", "id"), msaa=msaa), contents))
        assert work[0] == work[1]
        server.free_rid(new)


def test_a_viewport_forgets_the_render_passes_of_its_earlier_sizes(null):
    def render_passes_alive(sides):
        for side in sides:
            null.commands((side, side))
        return sum(type(each) is RenderPass for each in gc.get_objects())

    null.quad()

    assert render_passes_alive(range(8, 12)) >= render_passes_alive(range(12, 40))
