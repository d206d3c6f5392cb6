"""A change costs what it touches."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.world.items import DrawItems

from tests.support.null_stage import null_stage, uploads
from tests.support.stage import Stage, place
from vitrail import Camera


def lamp_over_a_wall(stage):
    stage.wall()
    stage.quad(place((0, 0, 1), scale=0.2))
    stage.light("omni", place((0, 0, 2)), shadow=True)
    stage.draw()
    assert stage.info.shadow_maps_drawn == 6


def test_nothing_elsewhere_rebuilds_a_scenario_or_redraws_its_shadows(null):
    server = null.server
    lamp_over_a_wall(null)
    stamp, elsewhere = server.scenario_get_stamp(null.scenario), server.scenario_create()
    mesh, unused = null.quad_mesh(), server.material_create(emissive=(1, 0, 0))
    many = []
    null.draw()

    for edit in (
        lambda: many.extend(server.instances_create(mesh, elsewhere, [np.eye(4)] * 500)),
        lambda: server.scenario_get_aabb(elsewhere),
        lambda: server.instances_set_transforms(many, [place((1, 0, 0))] * 500),
        lambda: server.free_rid(unused),
        lambda: server.free_rids(many),
        lambda: server.free_rids([mesh, elsewhere]),
    ):
        edit()
        assert not uploads(null.commands())
        assert null.info.shadow_maps_drawn == 0
        assert server.scenario_get_stamp(null.scenario) == stamp


def test_shadow_maps_outlive_a_render_without_light(null):
    lamp_over_a_wall(null)

    null.draw(outputs=("depth",))
    null.draw()

    assert null.info.shadow_maps_drawn == 0


def test_a_second_viewport_finds_the_maps_of_a_lamp_drawn(null):
    lamp_over_a_wall(null)
    memory, second = null.info.texture_memory, null.server.viewport_create()
    null.server.viewport_set_scenario(second, null.scenario)

    null.server.viewport_render(second, Camera.look_at((1, 0, 4), (0, 0, 0)), size=(32, 32))

    assert null.info.shadow_maps_drawn == 0
    assert null.info.texture_memory < 1.1 * memory


def rows_written(items, edit):
    """How many rows of the table of items an edit changes, in any column."""
    before = {name: getattr(items, name).copy() for name in items._blanks}
    edit()
    changed = [(old != getattr(items, name)[: len(old)]).reshape(len(old), -1).any(1) for name, old in before.items()]
    return int(np.any(changed, axis=0).sum())


def costs_among(count, monkeypatch):
    with null_stage(validated=False) as stage:
        server, mesh, touched = stage.server, stage.quad_mesh(), []
        transforms = np.tile(np.eye(4, dtype=np.float32), (count + 1, 1, 1))
        transforms[:, 0, 3] = 100 + np.arange(count + 1)
        spare = server.instances_create(mesh, stage.scenario, transforms)[-1]
        stage.draw()
        stage.add(mesh)  # it makes the columns grow, as happens each time that the table doubles
        stage.draw()
        items, begin = server._renderer.world.items, DrawItems._set_transforms
        monkeypatch.setattr(DrawItems, "_set_transforms", lambda *a: (touched.append(a[1].count), begin(*a)))
        edits = (
            lambda: stage.add(mesh, place((0, 0, 1))),
            lambda: server.instance_set_transform(spare, place((0, 0, 2))),
            lambda: server.free_rid(spare),
        )
        return [rows_written(items, lambda edit=edit: (edit(), stage.draw())) for edit in edits], touched.copy()


@pytest.mark.parametrize("count", [1_000, 1_000_000])
def test_creating_moving_or_freeing_an_instance_updates_one_row(monkeypatch, count):
    assert costs_among(count, monkeypatch) == ([1, 1, 1], [1, 1])


def test_any_history_of_edits_gives_the_picture_of_its_result(one_main):
    random, outputs = np.random.default_rng(3), ("color", "id")
    with Stage(one_main) as edited, Stage(one_main) as built:
        server = edited.server
        colors = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 0.5)
        meshes = [edited.quad_mesh(base_color=color, unlit=True) for color in colors]
        alive = {}
        for step in range(30):
            for _ in range(random.integers(20)):
                mesh, transform = random.choice(meshes), place(random.uniform(-2, 2, 3), scale=0.3)
                alive[edited.add(mesh, transform)] = mesh, transform
            for instance in random.permutation(list(alive))[: random.integers(12)].tolist():
                if random.random() < 0.5:
                    server.free_rid(instance)
                    del alive[instance]
                else:
                    alive[instance] = alive[instance][0], place(random.uniform(-2, 2, 3), scale=0.3)
                    server.instance_set_transform(instance, alive[instance][1])
            frame = edited.draw(outputs=outputs)
            if step % 10 == 9:
                twins = [built.add(*each) for each in alive.values()]
                server.instances_set_ids(twins, server.instances_get_ids(list(alive)))
                expected = built.draw(outputs=outputs)
                built.server.free_rids(twins)
                assert_array_equal(frame.color, expected.color)
                assert_array_equal(frame.id, expected.id)
