"""Reading back: parts of textures, tiles of an atlas, several targets at once, and without waiting."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.device.commands import Attachment, Draw, ReadTexture, RenderPass
from vitrail.servers.rendering.device.resources import Format

from tests.support.devices import color_pass, noise, read_of
from tests.support.waiting import wait_for


def finish(bench, reads, *commands):
    bench.submit(*commands, *reads)
    for read in reads:
        bench.device.finish_read(read)
    return [read.into for read in reads]


@pytest.mark.parametrize("format", [Format.R8, Format.RGBA8, Format.RGBA16F, Format.R32F, Format.R32UI])
def test_rectangles_count_from_the_top_left(bench, format):
    data = noise((7, 5), format)
    texture = bench.texture_of(data, format)

    inner, corner = finish(bench, [read_of(texture, (1, 2, 3, 2)), read_of(texture, (6, 4, 1, 1))])

    assert_array_equal(inner, data[2:4, 1:4])
    assert_array_equal(corner, data[4:, 6:])


@pytest.mark.parametrize(("format", "texel_shape"), [(Format.RGBA8, (4,)), (Format.R32F, ())])
def test_a_transposed_view_takes_an_atlas_apart(bench, format, texel_shape):
    data = noise((3 * 5, 2 * 4), format)
    tiles = np.zeros((2, 3, 4, 5, *texel_shape), data.dtype)

    finish(bench, [ReadTexture(bench.texture_of(data, format), tiles.swapaxes(1, 2))])

    for row, column in np.ndindex(2, 3):
        assert_array_equal(tiles[row, column], data[row * 4 :, column * 5 :][:4, :5].squeeze())


@pytest.mark.parametrize("start", [0, 4, 4096 + 48])
def test_a_large_read_fills_its_array_and_no_byte_around_it(bench, start):
    data = noise((300, 290), Format.RGBA8)
    memory = np.full(data.nbytes + 3 * 4096, 7, np.uint8)
    start += -memory.ctypes.data % 4096
    into = memory[start : start + data.nbytes].reshape(data.shape)

    finish(bench, [ReadTexture(bench.texture_of(data, Format.RGBA8), into)])

    assert_array_equal(into, data)
    assert (memory[:start] == 7).all() and (memory[start + data.nbytes :] == 7).all()


def test_a_read_becomes_done_without_anyone_waiting_for_it(bench):
    target = bench.target()
    read = bench.start_read(target, color_pass(target, clear=(1, 2, 3, 4)))

    wait_for(lambda: bench.device.is_read_done(read), "the read")
    bench.device.finish_read(read)

    assert (read.into == (1, 2, 3, 4)).all()


@pytest.mark.parametrize("wide", [Format.RGBA16F, Format.RGBA32F])
def test_targets_of_mixed_formats_are_cleared_drawn_to_and_read_in_one_submission(bench, wide):
    formats = Format.RGBA8, Format.R32F, wide, Format.R32UI
    clears = (0, 1, 0, 1), (-2.5, 0, 0, 0), (1, -2, 3, 4), (2**32 - 3, 0, 0, 0)
    shader = """
        layout(location = 0) out vec4 color;
        layout(location = 1) out float depth;
        layout(location = 2) out vec4 normal;
        layout(location = 3) out uint id;
        void main() { color = vec4(0.2); depth = 1234.5; normal = vec4(-0.5); id = 0x80000001u; }"""
    pipeline = bench.pipeline(shader, colors=formats, depth=Format.DEPTH32F, write_depth=True)
    targets = [bench.target((2, 1), format) for format in formats]
    depth = Attachment(bench.target((2, 1), Format.DEPTH32F), (1,), keep=False)
    draw = Draw(pipeline, (), 3, scissor=(1, 0, 1, 1))
    drawing = RenderPass("test", tuple(map(Attachment, targets, clears)), depth, [draw])

    color, distance, normal, id = finish(bench, [read_of(target) for target in targets], drawing)

    assert color[0].tolist() == [[0, 255, 0, 255], [51] * 4]
    assert distance.ravel().tolist() == [-2.5, 1234.5]
    assert normal[0].tolist() == [[1, -2, 3, 4], [-0.5] * 4]
    assert id.ravel().tolist() == [2**32 - 3, 2**31 + 1]
