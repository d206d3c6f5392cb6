import math

import numpy as np
import pytest

from tests.support.gltf import TRIANGLE, Gltf, turn


def test_a_node_is_scaled_then_turned_then_moved(read):
    file = Gltf()
    file.node(translation=[1, 2, 3], rotation=turn((0, 0, 1), 90), scale=[2, 3, 4])
    expected = [(0, -3, 0, 1), (2, 0, 0, 2), (0, 0, 4, 3), (0, 0, 0, 1)]
    np.testing.assert_allclose(read(file).nodes.transforms[0], expected, atol=1e-12)


def test_a_matrix_is_stored_column_by_column(read):
    file = Gltf()
    file.node(matrix=[1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 10, 0, 11, 12, 13, 1])
    expected = [(1, 4, 7, 11), (2, 5, 8, 12), (3, 6, 10, 13), (0, 0, 0, 1)]
    np.testing.assert_array_equal(read(file).nodes.transforms[0], expected)


@pytest.mark.parametrize("length", [1, 2, 7, 5000])
def test_a_cycle_is_refused_at_one_of_its_nodes(refusal, length):
    file = Gltf()
    for node in range(length):
        file.node(children=[(node + 1) % length])
    assert "]: it is its own ancestor" in refusal(file)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"children": [1]}, "nodes[2]: its child nodes[1] is also a child of nodes[0]"),
        ({"children": [3]}, "nodes[2]: 'children' refers to number 3, but the file has 3"),
        ({"mesh": 0}, "nodes[2]: 'mesh' refers to number 0, but the file has 0"),
        ({"scale": [1, 1]}, "nodes[2]: 'scale' must be 3 numbers"),
        ({"translation": [0, math.nan, 0]}, "nodes[2]: 'translation' must be a list of finite numbers"),
        ({"translation": [0, "1", 0]}, "nodes[2]: 'translation' must be a list of finite numbers"),
        ({"matrix": [10**400] * 16}, "nodes[2]: 'matrix' must be a list of finite numbers"),
    ],
)
def test_a_faulty_node_is_refused(refusal, members, message):
    assert message in refusal(Gltf(nodes=[{"children": [1]}, {}, members]))


def test_morph_weights_are_the_nodes_or_else_the_meshes_or_else_zero(read):
    file, targets = Gltf(), [{"POSITION": TRIANGLE}] * 2
    weighted = file.add("meshes", primitives=[file.primitive(targets=targets)], weights=[0.5, 0.25])
    file.node(mesh=weighted, weights=[-1, 2])
    file.node(mesh=weighted)
    file.node(mesh=file.mesh(targets=targets))
    assert [weights.tolist() for weights in read(file).nodes.weights.values()] == [[-1, 2], [0.5, 0.25], [0, 0]]


@pytest.mark.parametrize(
    ("joints", "binds", "message"),
    [
        ([0], None, "nodes[0]: its mesh uses 2 joints, but its skin has 1"),
        ([0, 1], [np.eye(4)], "skins[0]: it has 2 joints, but 1 inverse bind matrices"),
    ],
)
def test_a_skin_that_is_too_short_is_refused(refusal, joints, binds, message):
    file = Gltf()
    mesh = file.mesh(JOINTS_0=[(1, 0, 0, 0)] * 3, WEIGHTS_0=[(1, 0, 0, 0)] * 3)
    file.node(mesh=mesh, skin=file.skin(joints, binds))
    file.node()
    assert message in refusal(file)


def test_cameras_come_in_degrees_and_whole_heights(read, caplog):
    file = Gltf(nodes=[{"camera": number} for number in range(3)])
    file.add("cameras", type="perspective", perspective={"yfov": math.pi / 3, "znear": 0.5})
    file.add("cameras", type="orthographic", orthographic={"xmag": 9, "ymag": 2, "znear": 0, "zfar": 7})
    file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 2, "zfar": 1})

    endless, flat = read(file).nodes.lenses.values()

    assert (endless.fov_y, endless.near, endless.far) == (pytest.approx(60), 0.5, math.inf)
    assert (flat.fov_y, flat.height, flat.near, flat.far) == (None, 4, 0, 7)
    assert (endless.aspect, flat.aspect) == (None, 4.5)
    assert "cameras[2]: it is left out" in caplog.text


def test_lights_have_the_extensions_defaults(read):
    lights = [{"type": "directional", "range": 3}, {"type": "point", "range": 3, "intensity": 5}, {"type": "spot"}]
    nodes = [{"extensions": {"KHR_lights_punctual": {"light": number}}} for number in range(3)]

    read = read(Gltf(nodes=nodes, extensions={"KHR_lights_punctual": {"lights": lights}})).nodes.lights

    white = {"color": (1, 1, 1), "intensity": 1}
    assert [(light.kind, light.parameters) for light in read.values()] == [
        ("directional", white),
        ("omni", white | {"intensity": 5, "range": 3}),
        ("spot", white | {"spot_inner_angle": 0, "spot_outer_angle": 45}),
    ]


@pytest.mark.parametrize(
    ("track", "message"),
    [
        (("scale", [1, 0], np.ones((2, 3))), "its times must rise"),
        (("scale", [0, 1], np.ones((3, 3))), "its 2 keys need 6 numbers, but it has 9"),
        (("scale", [0, 1], np.ones((2, 3)), "CUBICSPLINE"), "its 2 keys need 18 numbers, but it has 6"),
        (("rotation", [0, 1], np.ones((2, 3))), "'output' must be VEC4"),
        (("scale", [0, 1], np.ones((2, 3)), "SMOOTH"), "'interpolation' must be one of STEP, LINEAR, CUBICSPLINE"),
    ],
)
def test_a_faulty_track_is_refused(refusal, track, message):
    file = Gltf()
    file.animation((file.node(), *track))
    assert f"animations[0].samplers[0]: {message}" in refusal(file)


def test_channels_that_move_no_node_are_passed_over(read):
    file = Gltf(nodes=[{}])
    file.animation(*[(node, path, [0], [0]) for node, path in [(None, "scale"), (0, "pointer"), (0, "weights")]])
    assert read(file).animations[0].tracks == []


def test_a_name_with_its_accents_apart_is_read_as_it_is_typed(read):
    assert read(Gltf(nodes=[{"name": "Ra\u0308der"}])).nodes.names == ["R\u00e4der"]
