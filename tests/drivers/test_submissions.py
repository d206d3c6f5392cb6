"""Long frames are cut up, and draw what they would have drawn whole."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.drivers import llvmpipe, submissions
from vitrail.drivers.submissions import split
from vitrail.servers.rendering.device.commands import Attachment, Dispatch, Draw, Indices, RenderPass
from vitrail.servers.rendering.device.pipeline import (
    PREMULTIPLIED_OVER,
    ComputePipeline,
    Pipeline,
    TargetLayout,
    VertexAttribute,
    VertexLayout,
)
from vitrail.servers.rendering.device.resources import Buffer, Format, Texture

from tests.support.devices import color_pass, fragment, read_of

TARGET = Texture(label="target", size=(1920, 1080), format=Format.RGBA8)
SHADERS = {"label": "", "vertex": "", "fragment": "", "targets": TargetLayout((Format.RGBA8,))}
OPAQUE = Pipeline(**SHADERS, depth_compare="greater", write_depth=True)
BLENDED = Pipeline(**SHADERS, depth_compare="greater", blend=PREMULTIPLIED_OVER)
INDICES = Indices(Buffer(label="", size=1 << 30, usage="index"), 64, 4)


def draws_of(parts):
    return [[draw for render_pass in part for draw in render_pass.draws] for part in parts]


def test_an_ordinary_frame_is_left_as_it_is():
    cubes = Draw(OPAQUE, (), 36, instances=100_000)
    frame = [color_pass(TARGET, cubes, *[Draw(OPAQUE, (), 600)] * 5000, *[Draw(BLENDED, (), 6)] * 50), read_of(TARGET)]
    (only,) = split(frame)
    assert [*map(id, only)] == [*map(id, frame)]


def test_a_billion_triangles_go_in_submissions_of_some_millions():
    parts = draws_of(split([color_pass(TARGET, Draw(OPAQUE, (), 3000, instances=10**6, first_instance=7))]))
    assert all(10**6 < sum(draw.count * draw.instances for draw in part) // 3 < 12 * 10**6 for part in parts[:-1])
    draws = [draw for part in parts for draw in part]
    ends = [draw.first_instance + draw.instances for draw in draws]
    assert [7, *ends] == [*(draw.first_instance for draw in draws), 7 + 10**6]


def test_one_huge_mesh_is_cut_between_triangles():
    draws = [draw for (draw,) in draws_of(split([color_pass(TARGET, Draw(OPAQUE, (), 3 * 10**7 * 3, (), INDICES))]))]
    ends = [draw.indices.offset + 4 * draw.count for draw in draws]
    assert len(draws) == 3 and all(draw.count % 3 == 0 for draw in draws)
    assert [64, *ends] == [*(draw.indices.offset for draw in draws), 64 + 4 * 9 * 10**7]


def test_a_cloud_is_cut_between_points_that_keep_their_numbers(bench, monkeypatch):
    vertex = """
        layout(location = 0) in float x;
        VARYING(0) out vec2 uv;
        void main() { uv = vec2(VERTEX_ID, 0); gl_PointSize = 1.0; EMIT_POSITION(vec4(x, 0.0, 0.5, 1.0)); }"""
    layout = VertexLayout(4, (VertexAttribute(0, "float", 0),))
    pipeline = bench.pipeline(fragment("uv.xxxx"), vertex, topology="points", vertex_layouts=(layout,))
    centres = bench.buffer("vertex", (np.arange(40, dtype=np.float32) + 0.5) / 20 - 1)
    cloud = Draw(pipeline, (), 38, ((centres, 0),), first_vertex=2)
    monkeypatch.setattr(submissions, "MAX_COST", 128)

    assert len(split([color_pass(TARGET, cloud)])) == 7
    assert_array_equal(bench.draw(cloud, size=(40, 1))[0, :, 0], [0, 0, *range(2, 40)])


def test_llvmpipe_gets_a_long_pass_in_even_portions_and_a_short_one_whole():
    short = [Draw(OPAQUE, (), 36, instances=100)] * 4
    assert llvmpipe.in_portions(short) == (short, [])

    draws, flushes = llvmpipe.in_portions([*short, Draw(OPAQUE, (), 36, instances=59_600)])

    sizes = np.add.reduceat([draw.count * draw.instances for draw in draws], [0, *flushes])
    assert sum(sizes) == 36 * 60_000 and len(sizes) <= llvmpipe.MOST_PORTIONS and max(sizes) < sum(sizes) / 3


def test_blended_layers_count_by_their_rectangles():
    layer = Draw(BLENDED, (), 6)
    assert len(split([color_pass(TARGET, *[layer] * 1000)])) == 8  # two billion samples
    assert len(split([color_pass(TARGET, *[layer._replace(scissor=(0, 0, 99, 99))] * 1000)])) == 1


def test_many_passes_and_dispatches_add_up():
    assert len(split([color_pass(TARGET, Draw(OPAQUE, (), 3))] * 300)) == 3
    assert len(split([Dispatch(ComputePipeline(label="", source="", groups=()), (), (2048, 2048, 1))] * 3)) == 3


@pytest.mark.parametrize("samples", [1, 4])
def test_a_pass_in_parts_draws_the_same_picture(bench, monkeypatch, samples):
    """Translucent triangles in depth: the picture depends on the order, and on both attachments being kept."""
    random = np.random.default_rng(0)
    vertex = """
        layout(location = 0) in vec3 position;
        layout(location = 1) in vec4 look;
        VARYING(0) out vec4 tint;
        void main() { tint = look; EMIT_POSITION(vec4(position.xy * 2.0 - look.xy - 0.5, position.z, 1.0)); }"""
    pipeline = bench.pipeline(
        "VARYING(0) in vec4 tint; layout(location = 0) out vec4 color; void main() { color = tint * 0.5; }",
        vertex,
        colors=(Format.RGBA8,),
        depth=Format.DEPTH32F,
        samples=samples,
        vertex_layouts=(
            VertexLayout(12, (VertexAttribute(0, "vec3", 0),)),
            VertexLayout(16, (VertexAttribute(1, "vec4", 0),), per_instance=True),
        ),
        blend=PREMULTIPLIED_OVER,
        depth_compare="greater",
        write_depth=True,
    )
    vertices = tuple((bench.buffer("vertex", random.random(shape, np.float32)), 0) for shape in [(33, 3), (9, 4)])
    indices = Indices(bench.buffer("index", random.permutation(33).astype(np.uint16)), 6, 2)
    draws = Draw(pipeline, (), 30, vertices, indices, 2, 1), Draw(pipeline, (), 3, vertices, None, 7, 2)
    picture = bench.target((4, 4), Format.RGBA8)
    color = Attachment(picture, (0, 0, 1, 1))
    if samples > 1:
        color = Attachment(
            bench.target((4, 4), Format.RGBA8, samples=samples), color.clear, resolve=picture, keep=False
        )
    depth = Attachment(bench.target((4, 4), Format.DEPTH32F, samples=samples), (0,), keep=False)
    render_pass = RenderPass("test", (color,), depth, draws)

    whole = bench.read(picture, render_pass)
    monkeypatch.setattr(llvmpipe, "_LEAST_VERTICES", 12)
    assert len(llvmpipe.in_portions(draws)[1]) > 2
    for _ in range(3):  # recorded, recorded for replay, and replayed
        assert_array_equal(bench.read(picture, color_pass(picture), render_pass), whole)
    render_pass = render_pass._replace(label="again")
    monkeypatch.setattr(submissions, "MAX_COST", 128)
    assert len(split([render_pass])) > 5 and len(np.unique(whole)) > 10
    assert_array_equal(bench.read(picture, color_pass(picture), render_pass), whole)


def test_llvmpipe_counts_the_start_of_each_instance_as_work():
    draws, flushes = llvmpipe.in_portions([Draw(OPAQUE, (), 3, instances=2000)])
    assert flushes and sum(draw.instances for draw in draws) == 2000
    assert {draw.count for draw in draws} == {3}
