"""Updating a surface in place."""

import numpy as np
import pytest

from tests.support.shaders import assert_levels, program
from tests.support.stage import QUAD, QUAD_TRIANGLES, place
from vitrail import Camera, UsageError

RIGHT = np.array((2, 0, 0))


def dynamic_quad(stage, positions=QUAD, **arrays):
    stage.look(Camera.orthographic(place((0, 0, 5)), height=2))
    mesh = stage.mesh(positions, QUAD_TRIANGLES, material={"unlit": True}, dynamic=True, **arrays)
    stage.add(mesh)
    return mesh


def lit_columns(stage):
    return np.flatnonzero(stage.draw((3, 1)).color[0, :, 0]).tolist()


def test_moved_vertices_are_drawn_and_culled_where_they_now_are(stage):
    mesh = dynamic_quad(stage, QUAD + 50 * RIGHT)
    assert lit_columns(stage) == []
    memory = stage.server.get_rendering_info().buffer_memory

    stage.server.mesh_surface_update(mesh, positions=QUAD + RIGHT)
    assert lit_columns(stage) == [2]
    stage.server.mesh_surface_update(mesh, positions=[(-1, 1, 0)], first=3)
    stage.server.mesh_surface_update(mesh, positions=[(-1, -1, 0)])
    assert lit_columns(stage) == [1, 2]
    assert stage.server.mesh_get_aabb(mesh).tolist() == [[-1, -1, 0], [3, 1, 0]]
    assert stage.server.get_rendering_info().buffer_memory == memory


def test_one_array_changes_and_the_others_stay(stage):
    vertex = """in vec3 position, color; in float heat; out vec3 seen;
    void main() { seen = vec3(color.rg, heat); gl_Position = vec4(position, 1.0); }"""
    shader = stage.server.shader_create(program("seen, 1", "in vec3 seen;", vertex))
    arrays = {"colors": [(0.2, 0.4, 0)] * 4, "attributes": {"heat": [0.6] * 4}}
    mesh = stage.mesh(QUAD, QUAD_TRIANGLES, material={"shader": shader}, dynamic=True, **arrays)
    stage.add(mesh)

    stage.server.mesh_surface_update(mesh, attributes={"heat": [1] * 4})
    assert_levels(stage.draw((1, 1)).color, (0.2, 0.4, 1))
    stage.server.mesh_surface_update(mesh, colors=[(0, 0.8, 0)] * 4)
    assert_levels(stage.draw((1, 1)).color, (0, 0.8, 1))


def test_indices_may_change_in_number(stage):
    mesh = dynamic_quad(stage, np.concatenate([QUAD + step * RIGHT for step in (-1, 0, 1)]))
    for quads in ([0, 1, 2], [1], [2], [0, 2]):
        stage.server.mesh_surface_update(mesh, indices=np.concatenate([QUAD_TRIANGLES + 4 * quad for quad in quads]))
        assert lit_columns(stage) == quads


def test_a_shadow_follows(one_stage):
    mesh = dynamic_quad(one_stage, QUAD + np.array((0, 0, 2)))
    one_stage.wall()
    one_stage.light("directional", place(facing=(-1, 0, -1)), intensity=3, shadow=True)
    one_stage.look(Camera.orthographic(place((0, 0, 1)), height=2))
    assert lit_columns(one_stage) == [1, 2]
    one_stage.server.mesh_surface_update(mesh, positions=QUAD + np.array((2, 0, 2)))
    assert lit_columns(one_stage) == [0, 2]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"first": 1}, "has 4 vertices, and these would end at 5"),
        ({"normals": np.ones((4, 3))}, "has no normal of 3"),
        ({"attributes": {"heat": np.ones((4, 2))}}, "has no heat of 2"),
        ({"attributes": {"heat": np.ones(3)}}, "heat has shape"),
        ({"attributes": {"a b": np.ones(4)}}, "No shader can declare"),
        ({"attributes": [np.ones(4)]}, "Pass a dict"),
        ({"indices": [0, 1, 4]}, "from 0 to 3"),
    ],
)
def test_a_bad_update_changes_nothing(one_stage, arrays, message):
    mesh = dynamic_quad(one_stage, attributes={"heat": np.ones(4)})
    with pytest.raises(UsageError, match=f"Cannot update the surface 0 of mesh .*{message}"):
        one_stage.server.mesh_surface_update(mesh, positions=QUAD + RIGHT, **arrays)
    assert lit_columns(one_stage) == [1]


def test_only_a_dynamic_surface_can_be_updated(one_stage):
    with pytest.raises(UsageError, match="dynamic=True"):
        one_stage.server.mesh_surface_update(one_stage.quad_mesh(), positions=QUAD)


def test_vertices_may_be_stored_column_by_column(stage):
    x, y, z = QUAD.T
    dynamic_quad(stage, np.array([x, y, z]).T)

    assert lit_columns(stage) == [1]
