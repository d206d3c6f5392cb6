"""Storage buffers and indirect draws. The validation layer watches the barriers between the commands."""

import numpy as np
import pytest
from vitrail.servers.rendering.device.commands import Dispatch, Draw, Indices, IndirectArguments, WriteBuffer
from vitrail.servers.rendering.device.pipeline import Binding, ComputePipeline, VertexAttribute, VertexLayout

from tests.support.devices import color_pass, floats, fragment

ADD = """
layout(local_size_x = 4) in;
readonly STORAGE(Steps) { float steps[]; };
STORAGE(Sums) { float sums[]; };
void main() { sums[gl_GlobalInvocationID.x] += steps[gl_GlobalInvocationID.x]; }"""
COPY = """
layout(local_size_x = 5) in;
readonly STORAGE(Steps) { uint source[]; };
STORAGE(Sums) { uint target[]; };
void main() { target[1u + gl_GlobalInvocationID.x] = source[gl_GlobalInvocationID.x]; }"""
# A point for each instance, in the row of its vertex and the column of its value's first digit.
POINTS = """
layout(location = 0) in float value;
VARYING(0) out vec2 uv;
void main() {
    uv = vec2(value);
    gl_PointSize = 1.0;
    EMIT_POSITION(vec4((vec2(floor(value / 10.0), VERTEX_ID) + 0.5) / 2.0 - 1.0, 0.5, 1.0));
}"""


@pytest.fixture
def points(bench):
    if not bench.device.capabilities.indirect_draws:
        pytest.skip("this device has no indirect draws")
    layout = VertexLayout(4, (VertexAttribute(0, "float", 0),), per_instance=True)
    return bench.pipeline(fragment("uv.xxxx"), POINTS, vertex_layouts=(layout,), topology="points")


def dispatch(bench, source, *buffers):
    layout = Binding("Steps", "storage"), Binding("Sums", "storage")
    return Dispatch(bench.create(ComputePipeline(label="test", source=source, groups=(layout,))), (buffers,), (1, 1, 1))


def test_each_command_sees_the_writes_before_it_with_frames_in_flight(bench, points):
    steps, sums = bench.buffer("storage", floats(0, 0, 0, 0)), bench.buffer("storage", floats(0, 10, 20, 30))
    add, target = dispatch(bench, ADD, steps, sums), bench.target()
    draw = color_pass(target, Draw(points, (), 1, ((sums, 0),), instances=4))
    frame = add, add, draw, add, draw
    reads = [bench.start_read(target, WriteBuffer(steps, floats(*[step] * 4)), *frame) for step in (1, 0, 2)]
    reads.append(bench.start_read(target, WriteBuffer(sums, floats(1, 11, 21, 31)), draw))

    for read, total in zip(reads, (3, 3, 9, 1), strict=True):
        bench.device.finish_read(read)
        assert read.into[0, :, 0].tolist() == [total, 10 + total, 20 + total, 30 + total]


@pytest.mark.parametrize("indexed", [False, True])
def test_an_indirect_draw_follows_its_arguments_also_when_replayed(bench, points, indexed):
    given, arguments = (bench.buffer("storage", np.zeros(6, np.uint32)) for _ in range(2))
    vertices, target = ((bench.buffer("vertex", floats(1, 11, 21, 31)), 0),), bench.target()
    indices = bench.buffer("index", np.uint16([3, 0, 2]))
    indirect = Draw(
        points,
        (),
        1,
        vertices,
        Indices(indices, 4, 2) if indexed else None,
        4,
        indirect=IndirectArguments(arguments, 4),
    )
    direct = Draw(points, (), 1, vertices, Indices(indices, 0, 2))
    copy, draws = dispatch(bench, COPY, given, arguments), color_pass(target, direct, indirect, direct)

    for first, count in (1, 2), (0, 4), (3, 1), (2, 0):
        words = np.uint32([1, count, *[2] * indexed, 0, first])
        expected = np.zeros((4, 4))
        expected[2 * indexed, first : first + count], expected[3, 0] = (1, 11, 21, 31)[first : first + count], 1
        np.testing.assert_array_equal(bench.read(target, WriteBuffer(given, words), copy, draws)[..., 0], expected)
