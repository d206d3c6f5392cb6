"""Scheduling passes, and holding them to what they declare."""

from dataclasses import replace

import pytest
from vitrail.servers.rendering.device.null import LEAST_LIMITS
from vitrail.servers.rendering.graph.slots import COLOR, LIGHTING, VIEWS
from vitrail.servers.rendering.passes.composite import COMPOSITE
from vitrail.servers.rendering.passes.instancing import DRAW_LIST
from vitrail.servers.rendering.passes.opaque import OPAQUE
from vitrail.servers.rendering.renderer.methods import METHODS

from tests.support.null_stage import null_stage, render_passes
from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS, place
from vitrail import BlendShape, UsageError

SKY = [[(1.0, 1.0, 1.0)] * 8] * 4


def with_changed(monkeypatch, original, **fields):
    method = METHODS["forward_plus"]
    passes = tuple(replace(each, **fields) if each is original else each for each in method.passes)
    monkeypatch.setitem(METHODS, "forward_plus", method._replace(passes=passes))


@pytest.mark.parametrize("slot", [VIEWS, DRAW_LIST, LIGHTING], ids=lambda slot: slot.name)
def test_a_read_that_is_not_declared_names_the_pass_and_the_slot(monkeypatch, slot):
    with_changed(monkeypatch, OPAQUE, reads=tuple(each for each in OPAQUE.reads if each is not slot))
    with null_stage() as stage, pytest.raises(UsageError, match=f"'forward' reads '{slot.name}' without declaring"):
        stage.wall()
        stage.draw(outputs=("hdr",))


def test_a_write_that_is_not_declared_names_them_too(monkeypatch):
    with_changed(monkeypatch, COMPOSITE, record=lambda encoder: encoder.write(VIEWS, None), writes=(COLOR,))
    with null_stage() as stage, pytest.raises(UsageError, match="'output' writes 'views' without declaring"):
        stage.draw(outputs=("color", "hdr"))


def test_only_the_passes_that_lead_to_an_output_run(null):
    null.wall()
    null.light("omni", place((0, 0, 1)), shadow=True)

    assert [each.label for each in render_passes(null.commands(outputs=("depth", "id")))] == ["geometry"]
    assert {each.label for each in render_passes(null.commands())} == {"shadows", "forward"}


def test_passes_over_the_same_targets_are_one_render_pass(null):
    null.wall()
    null.quad(place((0, 0, 1)), base_color=(1, 1, 1, 0.5))
    null.sky(SKY)
    null.background("environment")

    (forward,) = render_passes(null.commands(), "forward")

    assert [draw.pipeline.label.split()[-1] for draw in forward.draws] == ["mesh", "sky.frag", "blend_mix"]
    assert forward.colors[0].clear and forward.depth.clear and not forward.depth.keep


@pytest.mark.parametrize("method", ["forward_plus", "mobile"])
def test_the_fullest_material_keeps_to_the_least_limits_of_vulkan(method):
    maps = [
        "base_color",
        "metallic_roughness",
        "normal",
        "occlusion",
        "emissive",
        "transmission",
        "thickness",
        "specular",
    ]
    with null_stage(method, LEAST_LIMITS) as stage:
        server = stage.server
        material = {f"{name}_map": server.texture_2d_create([[0.5]]) for name in maps}
        material |= {"transmission": 1, "thickness": 1, "emissive": (1, 1, 1)}
        shapes = [BlendShape(positions=QUAD)]
        stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, uvs=QUAD_UVS, blend_shapes=shapes, material=material))
        stage.light("directional", shadow=True)
        stage.light("omni", place((0, 0, 1)), shadow=True, range=9.0)
        stage.sky(SKY)
        server.environment_set_ssao(stage.environment, True)

        draws = [draw for each in render_passes(stage.commands(), "forward") for draw in each.draws]

    kinds = [binding.kind for draw in draws[-1:] for group in draw.pipeline.groups for binding in group]
    assert 15 <= kinds.count("texture") + kinds.count("fragment_texture") <= 16
    assert kinds.count("texture") + kinds.count("vertex_texture") <= 16
