"""Geometry, pipeline state and render targets, on every driver."""

import operator
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vitrail.servers.rendering.device.commands import Attachment, Draw, Indices, RenderPass, WriteBuffer
from vitrail.servers.rendering.device.pipeline import PREMULTIPLIED_OVER, Binding, Blend, VertexAttribute, VertexLayout
from vitrail.servers.rendering.device.resources import NEAREST_CLAMP, Format

from tests.support.devices import DRAWN_AND_SAMPLED, FULLSCREEN, TINT, TINT_GROUP, color_pass, floats, fragment
from tests.support.soak import heap_size

PLACED = """
layout(location = 0) in vec3 position;
VARYING(0) out vec2 uv;
void main() {
    uv = position.xy;
    gl_PointSize = 1.0;
    EMIT_POSITION(vec4(position, 1.0));
}"""
POSITIONS = VertexLayout(12, (VertexAttribute(0, "vec3", 0),))
WHITE = fragment("vec4(1.0)")
# Top left, bottom left, top right: counter-clockwise in the picture. It covers the pixels with x + y < 3 of 4 by 4.
CORNER = [(-1, -1, 0.5), (-1, 0.9, 0.5), (0.9, -1, 0.5)]
CORNER_MASK = np.add.outer(range(4), range(4)) < 3
# Over the whole target, with a depth that goes from 0 at the left edge to 1 at the right.
SLOPE = [(-1, -1, 0), (-1, 3, 0), (3, -1, 2)]
SLOPE_DEPTHS = (np.arange(4) + 0.5) / 4
# Lavapipe inlines uniforms into long shaders only.
BALLAST = "".join(f"noise = sin(noise * {index}.5 + uv.y);" for index in range(30))


def shape(bench, corners, shader=WHITE, **state):
    pipeline = bench.pipeline(shader, PLACED, vertex_layouts=(POSITIONS,), **state)
    return Draw(pipeline, (), len(corners), ((bench.buffer("vertex", floats(*corners)), 0),))


def test_clip_space_has_y_down(bench):
    assert_array_equal(bench.draw(shape(bench, CORNER))[..., 0], CORNER_MASK)


def test_frag_coord_counts_from_the_top_left_and_has_the_clip_depth(bench):
    seen = bench.draw(shape(bench, SLOPE, fragment("vec4(gl_FragCoord.xyz, dFdy(uv.y))")), size=(4, 2))

    assert_allclose(seen[..., :2], np.dstack(np.meshgrid(range(4), range(2))) + 0.5)
    assert_allclose(seen[..., 2], [SLOPE_DEPTHS] * 2, atol=1e-6)
    assert_allclose(seen[..., 3], 1, atol=1e-6)


def test_depth_is_clipped_to_0_and_1(bench):
    seen = bench.draw(shape(bench, [(-1, -1, -0.5), (-1, 3, -0.5), (3, -1, 3.5)]))

    assert_array_equal(seen[..., 0], [[0, 1, 1, 0]] * 4)


@pytest.mark.parametrize("cull", ["none", "back", "front"])
@pytest.mark.parametrize("clockwise", [False, True])
def test_winding_and_culling(bench, cull, clockwise):
    shader = fragment("vec4(gl_FrontFacing ? 1.0 : -1.0)")

    seen = bench.draw(shape(bench, CORNER, shader, cull=cull, clockwise=clockwise))

    side, sign = ("back", -1) if clockwise else ("front", 1)
    assert_array_equal(seen[..., 0], CORNER_MASK * sign * (cull != side))


def test_points_and_lines(bench):
    points = shape(bench, [(-0.75, -0.75, 0.5), (0.25, -0.25, 0.5)], topology="points")
    lines = shape(bench, [(-1, 0.75, 0.5), (1, 0.75, 0.5)], topology="lines")

    assert_array_equal(bench.draw(points, lines)[..., 0], [[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [1, 1, 1, 1]])


@pytest.mark.parametrize("scalar", [np.uint16, np.uint32])
def test_indices_and_vertices_start_at_their_offsets(bench, scalar):
    draw = shape(bench, [(9, 9, 9), (9, 9, 9), *CORNER[::-1]], cull="back")
    indices = bench.buffer("index", np.array([0, 0, 3, 2, 1], scalar))
    size = np.dtype(scalar).itemsize

    draw = draw._replace(count=3, vertices=((draw.vertices[0][0], 12),), indices=Indices(indices, 2 * size, size))

    assert_array_equal(bench.draw(draw)[..., 0], CORNER_MASK)


def test_one_index_buffer_holds_both_sizes(bench):
    draw = shape(bench, [(x, 0, 0.5) for x in (-0.75, -0.25, 0.25, 0.75)], topology="points")._replace(count=1)
    indices = bench.buffer("index", np.uint16([0, 1, 3, 0]))

    draws = (draw._replace(indices=Indices(indices, offset, size)) for offset, size in [(2, 2), (4, 4)])

    assert_array_equal(bench.draw(*draws, size=(4, 1))[0, :, 0], [0, 1, 0, 1])


@pytest.mark.parametrize(
    ("format", "glsl", "data", "expected"),
    [
        ("float", "float", floats(1.5), [1.5] * 4),
        ("vec2", "vec4", floats(1, 2), [1, 2, 0, 1]),
        ("vec3", "vec4", floats(1, 2, 3), [1, 2, 3, 1]),
        ("vec4", "vec4", floats(1, 2, 3, 4), [1, 2, 3, 4]),
        ("uint16x4", "uvec4", np.uint16([1, 2, 300, 65535]), [1, 2, 300, 65535]),
        ("uint", "uint", np.uint32([2**31]), [2**31] * 4),
    ],
)
def test_vertex_formats(bench, format, glsl, data, expected):
    vertex = f"""
        layout(location = 5) in {glsl} given;
        VARYING(0) out vec2 uv;
        VARYING(14) flat out vec4 value;
        void main() {{
            uv = vec2(VERTEX_ID & 1, VERTEX_ID >> 1);
            value = vec4(given);
            EMIT_POSITION(vec4(uv * 4.0 - 1.0, 0.5, 1.0));
        }}"""
    unread = VertexAttribute(2, "float", 0)
    layout = VertexLayout(4 + data.nbytes, (unread, VertexAttribute(5, format, 4)))
    pipeline = bench.pipeline(fragment("value", "VARYING(14) flat in vec4 value;"), vertex, vertex_layouts=(layout,))
    buffer = bench.buffer("vertex", np.frombuffer((bytes(4) + data.tobytes()) * 3, np.uint8))

    assert_allclose(bench.draw(Draw(pipeline, (), 3, ((buffer, 0),)))[0, 0], expected, rtol=1e-6)


@pytest.mark.parametrize("indexed", [False, True])
def test_first_instance_moves_only_the_per_instance_attributes(bench, indexed):
    vertex = """
        layout(location = 0) in float y;
        layout(location = 1) in float column;
        VARYING(0) out vec2 uv;
        void main() {
            uv = vec2(column + 1.0, VERTEX_ID);
            gl_PointSize = 1.0;
            EMIT_POSITION(vec4((column + 0.5) / 4.0 - 1.0, y, 0.5, 1.0));
        }"""
    layouts = tuple(VertexLayout(4, (VertexAttribute(n, "float", 0),), per_instance=n == 1) for n in range(2))
    pipeline = bench.pipeline(fragment("uv.xyxy"), vertex, vertex_layouts=layouts, topology="points")
    vertices = (bench.buffer("vertex", floats(9, -0.5, 0.5)), 4), (bench.buffer("vertex", floats(9, *range(8))), 4)
    draw = Draw(pipeline, (), 2, vertices, Indices(bench.buffer("index", np.uint16([1, 0])), 0, 2) if indexed else None)

    runs = [(2, 3), (7, 1), (0, 1), (5, 0)]
    seen = bench.draw(*(draw._replace(first_instance=first, instances=n) for first, n in runs), size=(8, 2))

    assert_array_equal(seen[..., 0], [[1, 0, 3, 4, 5, 0, 0, 8]] * 2)
    assert_array_equal(seen[:, 2, 1], [0, 1])


def test_viewports_and_scissors_count_from_the_top_left_and_last_one_draw(bench):
    adding = Blend("one", "one", "one", "one")
    ramp = Draw(bench.pipeline(fragment("vec4(uv, 1.0, 1.0)"), colors=(Format.RGBA16F,), blend=adding), (), 3)

    seen = bench.draw(ramp._replace(viewport=(1, 0, 2, 4)), ramp._replace(scissor=(4, 1, 3, 2)), ramp, size=(8, 8))

    whole = np.dstack([*np.meshgrid(*[(np.arange(8) + 0.5) / 8] * 2), np.ones((8, 8))])
    expected = whole.copy()
    expected[0:4, 1:3] += np.dstack([*np.meshgrid([0.25, 0.75], (np.arange(4) + 0.5) / 4), np.ones((4, 2))])
    expected[1:3, 4:7] += whole[1:3, 4:7]
    assert_allclose(seen[..., :3], expected, atol=2e-3)


def test_clip_distances_cut_only_the_draws_of_their_pipeline(bench):
    if not bench.device.capabilities.clip_distances:
        pytest.skip("OpenGL ES 3.0 has none")
    cutting = FULLSCREEN[:-1] + "gl_ClipDistance[0] = uv.x - 0.25; gl_ClipDistance[1] = 0.75 - uv.x; }"
    state = {"colors": (Format.RGBA16F,), "blend": Blend("one", "one", "one", "one")}
    cut, whole = bench.pipeline(WHITE, cutting, clip_distances=2, **state), bench.pipeline(WHITE, **state)

    seen = bench.draw(*(Draw(pipeline, (), 3) for pipeline in (cut, whole, cut)))

    assert_array_equal(seen[..., 0], [[1, 3, 3, 1]] * 4)


def test_a_clear_ignores_the_state_that_earlier_draws_left(bench):
    target = bench.target()
    scissored = Draw(bench.pipeline(WHITE), (), 3, scissor=(0, 0, 1, 1))

    assert bench.read(target, color_pass(target, scissored))[..., 0].sum() == 1
    assert_array_equal(bench.read(target, color_pass(target, scissored), color_pass(target, clear=(2, 2, 2, 2))), 2)


def test_a_pass_without_a_clear_keeps_what_is_there(bench):
    target = bench.target()
    bench.submit(color_pass(target, clear=(3, 3, 3, 3)))

    seen = bench.read(target, color_pass(target, shape(bench, CORNER), clear=None))

    assert_array_equal(seen[..., 0], np.where(CORNER_MASK, 1, 3))


@pytest.mark.parametrize(
    ("format", "value", "stored"),
    [
        (Format.R8, (0.2, 0, 0, 0), [51]),
        (Format.RGBA8, (0.2, 0.4, 2, -1), [51, 102, 255, 0]),
        (Format.RGBA16F, (0.5, -2, 1024, 1), [0.5, -2, 1024, 1]),
        (Format.R32F, (1 + 2**-20, 0, 0, 0), [1 + 2**-20]),
        (Format.RGBA32F, (1 + 2**-20, -2, 2**30, 0), [1 + 2**-20, -2, 2**30, 0]),
        (Format.R32UI, (2**32 - 2, 0, 0, 0), [2**32 - 2]),
        (Format.RGBA32UI, (2**32 - 2, 1, 2**31, 3), [2**32 - 2, 1, 2**31, 3]),
    ],
)
def test_each_format_is_cleared_and_drawn_to(bench, format, value, stored):
    output, suffix = ("uvec4", "u") if format.is_integer else ("vec4", "")
    shader = fragment(f"{output}({', '.join(f'{part}{suffix}' for part in value)})", output=output)
    target = bench.target(format=format)

    assert_array_equal(bench.read(target, color_pass(target, clear=value))[3, 3], stored)
    assert_array_equal(bench.draw(Draw(bench.pipeline(shader, colors=(format,)), (), 3))[3, 3], stored)


def test_the_packed_float_format_blends_beyond_1(bench):
    target = bench.target(format=Format.RG11B10F, usage=DRAWN_AND_SAMPLED)
    draw = Draw(bench.tinting(colors=(Format.RG11B10F,), blend=PREMULTIPLIED_OVER), ((bench.tint(1, 2, 64, 0.5),),), 3)

    seen = bench.sample(target, "texture(source, uv)", after=[color_pass(target, draw, clear=(4, 8, 0, 0))])

    assert_array_equal(seen[0, 0], [3, 6, 64, 1])


@pytest.mark.parametrize(
    "blend",
    [
        PREMULTIPLIED_OVER,
        Blend("zero", "one_minus_src_alpha", "one_minus_src_alpha", "zero"),
        Blend("dst_color", "one", "zero", "one"),
    ],
)
def test_blending(bench, blend):
    source, below = floats(0.5, 0.25, 1, 0.25), floats(0.25, 2, 0.5, 0.5)
    factors = {
        "zero": 0,
        "one": 1,
        "one_minus_src_alpha": 0.75,
        "dst_color": below,
    }
    draw = Draw(bench.tinting(colors=(Format.RGBA16F,), blend=blend), ((bench.tint(*source),),), 3)

    seen = bench.draw(draw, clear=tuple(below.tolist()))[0, 0]

    assert_array_equal(seen[:3], (source * factors[blend.source] + below * factors[blend.destination])[:3])
    assert seen[3] == (source * factors[blend.source_alpha] + below * factors[blend.destination_alpha])[3]


def test_several_colour_targets(bench):
    shader = """
        VARYING(0) in vec2 uv;
        layout(location = 0) out vec4 color;
        layout(location = 1) out float distance;
        layout(location = 2) out uint id;
        void main() { color = vec4(1.0); distance = 2.5; id = 7u; }"""
    formats = Format.RGBA8, Format.R32F, Format.R32UI
    targets = [bench.target(format=format) for format in formats]
    attachments = tuple(Attachment(target, (n, 0, 0, 0)) for n, target in enumerate(targets))

    bench.submit(RenderPass("test", attachments, None, [shape(bench, CORNER, shader, colors=formats)]))

    for cleared, (target, drawn) in enumerate(zip(targets, [255, 2.5, 7], strict=True)):
        assert_array_equal(bench.read(target)[..., 0], np.where(CORNER_MASK, drawn, cleared))


COMPARISONS = {
    "never": lambda a, b: False,
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "greater_equal": operator.ge,
    "greater": operator.gt,
    "always": lambda a, b: True,
}


@pytest.mark.parametrize("compare", COMPARISONS)
def test_depth_comparisons(bench, compare):
    target, depth = bench.target((1, 1)), bench.target((1, 1), Format.DEPTH32F)
    draw = Draw(bench.pipeline(WHITE, depth=Format.DEPTH32F, depth_compare=compare), (), 3)

    for stored in (0.25, 0.5, 0.75):
        seen = bench.read(target, color_pass(target, draw, depth=Attachment(depth, (stored,), keep=False)))
        assert seen[0, 0, 0] == COMPARISONS[compare](0.5, stored)


@pytest.mark.parametrize("write_depth", [False, True])
def test_a_later_pass_tests_against_a_depth_only_pass(bench, write_depth):
    format = Format.DEPTH32F
    target, depth = bench.target(), bench.target(format=format)
    first = shape(bench, SLOPE, "void main() {}", colors=(), depth=format, write_depth=write_depth)
    second = Draw(bench.pipeline(WHITE, depth=format, depth_compare="less"), (), 3)

    seen = bench.read(
        target,
        RenderPass("depth", (), Attachment(depth, (1.0,)), [first]),
        color_pass(target, second, depth=Attachment(depth)),
    )

    assert_array_equal(seen[0, :, 0], [0, 0, 1, 1] if write_depth else 1)


def test_depth_is_sampled_and_compared(bench):
    format = Format.DEPTH32F
    depth = bench.target(format=format, usage=DRAWN_AND_SAMPLED)
    slope = shape(bench, SLOPE, "void main() {}", colors=(), depth=format, write_depth=True)
    bench.submit(RenderPass("depth", (), Attachment(depth, (1.0,)), [slope]))
    shadow = NEAREST_CLAMP._replace(compare="less")
    soft = shadow._replace(mag_filter="linear", min_filter="linear")

    assert_allclose(bench.sample(depth, "texture(source, uv).r")[0, :, 0], SLOPE_DEPTHS, atol=1e-4)
    lit = bench.sample(depth, "texture(source, vec3(uv, 0.25))", shadow, "sampler2DShadow")
    assert_array_equal(lit[0, :, 0], SLOPE_DEPTHS > 0.25)
    assert_allclose(bench.sample(depth, "texture(source, vec3(0.5))", soft, "sampler2DShadow"), 0.5, atol=0.01)


def test_each_layer_of_a_shadow_array_keeps_its_depth(bench):
    depth = bench.target(format=Format.DEPTH32F, usage=DRAWN_AND_SAMPLED, kind="array", layers=3)
    passes = [RenderPass("depth", (), Attachment(depth, (z,), layer=n), []) for n, z in enumerate([0.9, 0.1, 0.7])]
    lookup, sampler = "texture(source, vec4(uv, floor(gl_FragCoord.x), 0.5))", NEAREST_CLAMP._replace(compare="less")

    seen = bench.sample(depth, lookup, sampler, "sampler2DArrayShadow", size=(3, 1), after=passes)

    assert_array_equal(seen[0, :, 0], [1, 0, 1])


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("format", [Format.RGBA8, Format.RGBA16F, Format.RG11B10F])
def test_a_resolve_is_the_mean_of_the_samples(bench, format, keep):
    samples, depth = bench.target(format=format, samples=4), bench.target(format=Format.DEPTH32F, samples=4)
    resolved = bench.target(format=format, usage=DRAWN_AND_SAMPLED)
    # Down to the middle of row 1, which has two of the standard pattern's four samples on each side.
    top = [(-9, -0.25, 0.5), (9, -0.25, 0.5), (0, -9, 0.5)]
    draw = shape(bench, top, colors=(format,), depth=Format.DEPTH32F, samples=4, depth_compare="less")

    bench.submit(color_pass(samples, draw, resolve=resolved, keep=keep, depth=Attachment(depth, (1.0,), keep=False)))

    assert_allclose(bench.sample(resolved, "texture(source, uv)")[..., 0].T, [[1, 0.5, 0, 0]] * 4, atol=0.003)


def test_groups_are_rebound_when_pipelines_of_other_layouts_take_turns(bench):
    declarations = TINT + "UNIFORMS(Gain) { vec4 value; } gain;"
    gain = (Binding("Gain", "uniforms"),)
    product = fragment("tint.value * gain.value", declarations)
    plain, scaled = bench.tinting(), bench.pipeline(product, groups=(TINT_GROUP, gain))
    joint, spaced = (
        bench.pipeline(product, groups=groups) for groups in [(gain + TINT_GROUP,), ((), gain, (), TINT_GROUP)]
    )
    two, three, five = ((bench.tint(n, n, n, n),) for n in (2, 3, 5))
    turns = [
        (scaled, (two, three), 6),
        (plain, (two,), 2),
        (scaled, (two, five), 10),
        (joint, (three + three,), 9),
        (scaled, (three, five), 15),
        (spaced, ((), five, (), five), 25),
        (plain, (five,), 5),
    ]

    seen = bench.draw(
        *(Draw(p, groups, 3, scissor=(x, 0, 1, 1)) for x, (p, groups, _) in enumerate(turns)), size=(7, 1)
    )

    assert_array_equal(seen[0, :, 0], [expected for _, _, expected in turns])


@pytest.mark.parametrize("split", [(7,), (2, 5), (3, 4), (6, 0, 1)], ids=str)
def test_a_shader_may_branch_on_each_of_its_uniform_blocks(bench, split):
    """Lavapipe 22.3 corrupts its own stack over such a test of a pipeline's fourth block."""
    names = [f"block{index}" for index in range(7)]
    declarations = "".join(f"UNIFORMS({name.title()}) {{ vec4 unread[7], value; }} {name};\n" for name in names)
    steps = "".join(
        f"if (uv.x > {name}.value.x) {{ sum += {name}.value.y; if (sum < 0.0) discard; }}" for name in names
    )
    body = f"float sum = 0.0, noise = uv.x; {steps} {BALLAST} return vec4(sum, noise, 0.0, 0.0);"
    shader = fragment("total(uv)", f"{declarations} vec4 total(vec2 uv) {{ {body} }}")
    bindings = [Binding(name.title(), "uniforms") for name in names]
    blocks = [bench.buffer("uniform", floats(*[0] * 28, (index + 1) / 8, 2**index, 0, 0)) for index in range(7)]
    parts = [slice(end - count, end) for end, count in zip(np.cumsum(split), split, strict=True)]

    pipeline = bench.pipeline(shader, groups=tuple(tuple(bindings[part]) for part in parts))
    seen = bench.draw(Draw(pipeline, tuple(tuple(blocks[part]) for part in parts), 3), size=(8, 1))

    assert_array_equal(seen[0, :, 0], 2 ** np.arange(8) - 1)


@pytest.mark.skipif(sys.platform != "linux", reason="reads glibc's heap")
def test_a_shader_that_branches_on_its_first_uniform_is_not_compiled_for_each_draw(bench):
    """Lavapipe 22.3 would keep each of those programs."""
    if bench.device.adapter.name.startswith("zink (llvmpipe"):
        pytest.skip("Zink lays out the uniforms that lavapipe sees")
    body = f"float noise = uv.x; if (tint.value.x < 0.0) {{ {BALLAST} }} return vec4(tint.value.x, noise, 0, 0);"
    pipeline = bench.pipeline(fragment("shade(uv)", f"{TINT} vec4 shade(vec2 uv) {{ {body} }}"), groups=(TINT_GROUP,))
    target, tint, heaps = bench.target(), bench.tint(0, 0, 0, 0), []

    for value in range(1, 40):
        commands = WriteBuffer(tint, floats(value)), color_pass(target, Draw(pipeline, ((tint,),), 3))
        assert bench.read(target, *commands)[0, 0, 0] == value
        heaps.append(heap_size())

    assert np.median(np.diff(heaps)) < 20_000
