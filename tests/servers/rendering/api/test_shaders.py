"""Making, replacing and freeing shaders, and setting their parameters."""

import numpy as np
import pytest
from pyglm import glm

from tests.support.shaders import assert_levels, own_quad, program
from tests.support.stage import Stage
from vitrail import Main, ShaderError, TextureMap, UsageError

TINTED = program("tint, 1", "uniform vec3 tint = vec3(0.2);")
MANY = program(
    "1",
    "uniform float speed = 2.0; uniform ivec2 cell; uniform bool on; uniform mat4 warp, list[2];uniform sampler2D map;",
)


def test_parameters_are_listed_and_read_back(one_stage):
    server = one_stage.server
    shader = server.shader_create(MANY)
    material = server.material_create(shader=shader, warp=glm.translate((1, 2, 3)), on=True)

    types = ["float", "ivec2", "bool", "mat4", "mat4[2]", "sampler2D"]
    assert server.shader_get_parameter_list(shader) == dict(
        zip(["speed", "cell", "on", "warp", "list", "map"], types, strict=True)
    )
    assert server.material_get_shader(material) == shader
    assert server.material_get_param(material, "warp")[:3, 3].tolist() == [1, 2, 3]
    read = [server.material_get_param(material, name) for name in ("speed", "on", "map", "cull_margin", "depth_test")]
    assert read == [2, True, None, 0, True]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        (
            "sped",
            1,
            r"'many' has no parameter 'sped'. Did you mean 'speed'\? Choose from speed, cell, on, warp, list, map,",
        ),
        ("base_color", (1, 1, 1), "no parameter 'base_color'"),
        ("speed", (1, 2), r"speed \(float\) has shape \(2,\)"),
        ("speed", "fast", "must be numbers"),
        ("speed", np.nan, "is nan"),
        ("cell", (1.5, 2), "must be integers"),
        ("cell", (2**31, 0), "Pass integers from"),
        ("on", 2, "Pass integers from 0 to 1"),
        ("list", np.zeros((3, 4, 4)), r"shape \(2, 4, 4\)"),
        ("map", np.zeros((2, 2)), "texture RID"),
        ("blend_mode", "screen", "Choose from off, mix, add, multiply"),
        ("cull_margin", -1, "at least 0"),
    ],
)
def test_a_wrong_parameter_is_refused_and_changes_nothing(one_stage, name, value, message):
    server = one_stage.server
    material = server.material_create(shader=server.shader_create(MANY, label="many"))
    with pytest.raises(UsageError, match=message):
        server.material_set_params(material, warp=np.eye(4), **{name: value})
    assert not server.material_get_param(material, "warp").any()


def test_a_maps_transform_would_do_nothing_so_it_is_refused(one_stage):
    server = one_stage.server
    moved = TextureMap(server.texture_2d_placeholder_create(), offset=(1, 0))
    with pytest.raises(UsageError, match="no more than a sampler"):
        server.material_create(shader=server.shader_create(MANY), map=moved)


def test_a_value_is_copied_at_the_call_and_shows_in_the_next_picture(stage):
    material, _ = own_quad(stage, TINTED)
    assert_levels(stage.draw((1, 1)).color, (0.2, 0.2, 0.2))
    tint = np.array((1, 0.4, 0), np.float32)
    stage.server.material_set_param(material, "tint", tint)
    tint[:] = 0
    assert_levels(stage.draw((1, 1)).color, (1, 0.4, 0))


def test_new_code_keeps_the_values_that_fit_and_broken_code_changes_nothing(stage):
    material, _ = own_quad(stage, TINTED, tint=(1, 0.4, 0))
    shader = stage.server.material_get_shader(material)
    assert_levels(stage.draw((1, 1)).color, (1, 0.4, 0))

    stage.server.shader_set_code(shader, program("tint.bgr * gain, 1", "uniform float gain = 0.5; uniform vec3 tint;"))
    assert_levels(stage.draw((1, 1)).color, (0, 0.2, 0.5))
    with pytest.raises(ShaderError):
        stage.server.shader_set_code(shader, program("tnit, 1", "uniform vec3 tint;"))
    assert_levels(stage.draw((1, 1)).color, (0, 0.2, 0.5))
    stage.server.shader_set_code(shader, program("tint, 0, 0, 1", "uniform float tint = 0.6;"))
    assert_levels(stage.draw((1, 1)).color, (0.6, 0, 0))
    stage.server.shader_set_code(shader, TINTED)
    assert_levels(stage.draw((1, 1)).color, (1, 0.4, 0))


def test_replaced_code_leaves_nothing_on_the_device(one_stage, one_main):
    material, _ = own_quad(one_stage, TINTED)
    live = one_main.rendering_server._storage.queue._live
    counts = []
    for _ in range(3):
        one_stage.server.shader_set_code(one_stage.server.material_get_shader(material), TINTED)
        one_stage.draw((1, 1))
        counts.append(len(live))
    assert len(set(counts)) == 1


def test_a_material_whose_shader_is_freed_shows_magenta(one_stage, caplog):
    material, _ = own_quad(one_stage, TINTED)
    one_stage.draw((1, 1))
    one_stage.server.free_rid(one_stage.server.material_get_shader(material))
    assert_levels(one_stage.draw((1, 1)).color, (1, 0, 1))
    assert "shader that was freed" in caplog.text
    with pytest.raises(UsageError, match="was freed"):
        one_stage.server.material_set_param(material, "tint", (1, 1, 1))


def test_what_is_no_shader_is_refused(one_stage):
    with pytest.raises(UsageError, match=r"pass a pathlib\.Path"):
        one_stage.server.shader_create("water.glsl")
    with pytest.raises(UsageError, match="Cannot make a shader of bytes"):
        one_stage.server.shader_create(b"#type vertex")
    with pytest.raises(UsageError, match="no shader RID"):
        one_stage.server.material_create(shader=one_stage.camera)
    textures = "".join(f"uniform sampler2D map{index};" for index in range(2000))
    with pytest.raises(ShaderError, match="has 2000 textures"):
        one_stage.server.shader_create(program("1", textures))


def test_the_time_is_the_frame_loops():
    with Main.setup(["--headless", "--fixed-fps", "10", "--resolution", "2x2"]) as main, Stage(main) as stage:
        own_quad(stage, program("vitrail_time", '#include "vitrail.glsl"'))
        main.iteration()
        main.iteration()
        assert_levels(stage.draw((1, 1)).color, (0.2, 0.2, 0.2))
