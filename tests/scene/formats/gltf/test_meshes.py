import numpy as np
import pytest

from tests.support.gltf import QUAD, QUAD_INDICES, QUAD_NORMALS, QUAD_UVS, TRIANGLE, Gltf

MODES = ["points", "lines", "line_loop", "line_strip", "triangles", "triangle_strip", "triangle_fan"]


def test_modes_are_numbered_as_in_the_specification(read):
    file = Gltf()
    for mode in range(7):
        file.quad(mode=mode)
    assert [mesh.surfaces[0].primitive for mesh in read(file).meshes] == MODES


@pytest.mark.parametrize("scalar", ["u1", "u2", "u4"])
def test_indices_come_in_three_sizes(surface, scalar):
    file = Gltf()
    file.mesh(QUAD, file.accessor(QUAD_INDICES, scalar))
    assert surface(file).indices.tolist() == QUAD_INDICES


def test_an_index_past_the_vertices_is_refused_with_its_primitive(refusal):
    file = Gltf()
    file.mesh()
    file.add("meshes", primitives=[file.primitive(), file.primitive(TRIANGLE, [0, 1, 3])])
    assert "meshes[1].primitives[1]: an index is 3, but there are 3 vertices" in refusal(file)


def test_attributes_of_unequal_length_are_refused(refusal):
    file = Gltf()
    file.mesh(NORMAL=QUAD_NORMALS)
    assert "meshes[0].primitives[0].attributes: NORMAL has 4 elements, but there are 3 vertices" in refusal(file)


def test_what_makes_no_whole_triangle_is_left_out(read):
    file = Gltf()
    file.add("meshes", primitives=[{"attributes": {}}, file.primitive(QUAD, [0, 1]), file.primitive(QUAD)])
    (only,) = read(file).meshes[0].surfaces
    np.testing.assert_array_equal(only.positions[only.indices], QUAD[:3])


def test_a_primitive_keeps_only_its_part_of_shared_vertices(surface):
    file, points = Gltf(), np.arange(300).reshape(100, 3)
    file.mesh(points, [90, 5, 40], TEXCOORD_0=points[:, :2], targets=[{"POSITION": -points}])

    read = surface(file)

    assert len(read.positions) == 3
    np.testing.assert_array_equal(read.positions[read.indices], points[[90, 5, 40]])
    np.testing.assert_array_equal(read.uvs[0], read.positions[:, :2])
    np.testing.assert_array_equal(read.blend_shapes[0]["positions"], -read.positions)


def test_uv_sets_keep_their_numbers(surface):
    file = Gltf()
    file.quad(TEXCOORD_2=QUAD_UVS, TEXCOORD_0=2 * QUAD_UVS)
    np.testing.assert_array_equal(surface(file).uvs[[0, 2]], [2 * QUAD_UVS, QUAD_UVS])


def test_tangents_count_for_nothing_without_normals(surface):
    file = Gltf()
    file.quad(TANGENT=[(1, 0, 0, 1)] * 4)
    assert surface(file).tangents is None


def test_uvs_that_hold_nan_keep_their_other_values(surface, caplog):
    file = Gltf()
    file.mesh(TEXCOORD_0=[(np.nan, 1), (0.5, np.inf), (1, 1)])
    assert surface(file).uvs.tolist() == [[[0, 1], [0.5, 0], [1, 1]]]
    assert "TEXCOORD_0 holds NaN" in caplog.text


def test_normals_that_hold_nan_are_dropped_with_a_warning(surface, caplog):
    file = Gltf()
    file.quad(NORMAL=np.full((4, 3), np.nan))
    assert surface(file).normals is None
    assert "NORMAL is ignored" in caplog.text


def test_the_eight_heaviest_influences_are_kept_and_sum_to_one(surface):
    file, weights = Gltf(), np.arange(12.0)
    streams = {f"JOINTS_{n}": [np.arange(4 * n, 4 * n + 4)] * 3 for n in range(3)}
    file.mesh(**streams, **{f"WEIGHTS_{n}": [weights[4 * n : 4 * n + 4]] * 3 for n in range(3)})

    read = surface(file)

    assert sorted(read.joints[0]) == list(range(4, 12))
    np.testing.assert_allclose(read.weights[0], read.joints[0] / weights[4:].sum(), rtol=1e-6)


def test_a_joint_without_weight_may_be_any_number(read):
    file = Gltf()
    mesh = file.mesh(JOINTS_0=[(0, 999, 999, 999)] * 3, WEIGHTS_0=[(1, 0, 0, 0)] * 3)
    file.node(mesh=mesh, skin=file.skin([0]))
    assert read(file).meshes[0].surfaces[0].joints.max() == 0
