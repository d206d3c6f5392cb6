"""The order of commands, the life of resources, compute and errors, on every driver."""

from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.device.commands import Dispatch, Draw, WriteBuffer, WriteTexture
from vitrail.servers.rendering.device.pipeline import Binding, ComputePipeline, VertexAttribute, VertexLayout
from vitrail.servers.rendering.device.resources import NEAREST_CLAMP, Format, Sampled, TextureUsage

from tests.support.devices import Bench, color_pass, floats, fragment, noise
from vitrail import DeviceError, ShaderError, UsageError


def column(target, x, draw):
    return color_pass(target, draw._replace(scissor=(x, 0, 1, 1)), clear=None)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("one_submission", [False, True])
def test_each_pass_sees_the_uniforms_written_just_before_it(bench, stream, one_submission):
    target, tint = bench.target((24, 1)), bench.tint(0, 0, 0, 0, stream=stream)
    draw = Draw(bench.tinting(), ((tint,),), 3)
    steps = [(WriteBuffer(tint, floats(x, x, x, x)), column(target, x, draw)) for x in range(24)]

    for commands in [sum(steps, ())] if one_submission else steps:
        bench.submit(*commands)

    assert_array_equal(bench.read(target)[0, :, 0], range(24))


def test_each_pass_sees_the_stream_vertices_written_just_before_it(bench):
    vertex = """
        layout(location = 0) in float x;
        VARYING(0) out vec2 uv;
        void main() { uv = vec2(x); gl_PointSize = 1.0; EMIT_POSITION(vec4((x + 0.5) / 2.0 - 1.0, 0.0, 0.5, 1.0)); }"""
    layout = VertexLayout(4, (VertexAttribute(0, "float", 0),))
    pipeline = bench.pipeline(fragment("uv.xxxx + 1.0"), vertex, vertex_layouts=(layout,), topology="points")
    target, buffer = bench.target((4, 1)), bench.buffer("vertex", floats(9, 9, 9), stream=True)
    drawing = color_pass(target, Draw(pipeline, (), 1, ((buffer, 0),)), clear=None)

    bench.submit(color_pass(target), WriteBuffer(buffer, floats(1)), drawing, WriteBuffer(buffer, floats(3, 0)))

    assert_array_equal(bench.read(target, drawing)[0, :, 0], [0, 2, 0, 4])


def test_each_pass_sees_the_texels_written_just_before_it(bench):
    shader = fragment("texture(source, uv)", "TEXTURE(sampler2D, source);")
    target, texture = bench.target((4, 1)), bench.texture((1, 1), Format.R32F)
    pipeline = bench.pipeline(shader, groups=((Binding("source", "texture"),),))
    draw = Draw(pipeline, ((Sampled(texture, NEAREST_CLAMP),),), 3)
    steps = [(WriteTexture(texture, floats([[x]])), column(target, x, draw)) for x in range(4)]

    assert_array_equal(bench.read(target, *sum(steps, ()))[0, :, 0], range(4))


@pytest.mark.parametrize("in_use", [False, True])
def test_many_small_overlapping_writes_land_in_order(bench, in_use):
    expected = np.zeros(1024, np.float32)
    table, target = bench.buffer("uniform", expected.copy()), bench.target((256, 1))
    shader = fragment("table.rows[int(gl_FragCoord.x)]", "UNIFORMS(Table) { vec4 rows[256]; } table;")
    showing = color_pass(
        target, Draw(bench.pipeline(shader, groups=((Binding("Table", "uniforms"),),)), ((table,),), 3)
    )
    random, writes = np.random.default_rng(1), []
    for value, (start, count) in enumerate(random.integers((0, 1), (1016, 8), (300, 2)).tolist(), 1):
        expected[start : start + count] = data = np.arange(count, dtype=np.float32) / 8 + value
        writes.append(WriteBuffer(table, data, start * 4))

    seen = bench.read(target, *[showing] * in_use, *writes, showing)

    assert_array_equal(seen.ravel(), expected)


def test_resources_may_be_freed_as_soon_as_their_commands_are_submitted(bench):
    target, pipeline = bench.target((80, 1)), bench.tinting()
    for x in range(80):
        tint = bench.tint(x, x, x, x)
        bench.submit(column(target, x, Draw(pipeline, ((tint,),), 3)))
        bench.free(tint)
    bench.free(pipeline)

    assert_array_equal(bench.read(target)[0, :, 0], range(80))


def test_an_empty_submission_changes_nothing(bench):
    texture = bench.texture_of(noise((2, 2)))
    bench.submit()
    assert_array_equal(bench.read(texture), noise((2, 2)))


@pytest.mark.parametrize("driver", ["vulkan"], indirect=True)
def test_a_dispatch_reads_uniforms_and_textures_and_later_commands_see_its_image(bench):
    source = """
        layout(local_size_x = 2, local_size_y = 3) in;
        UNIFORMS(Gain) { uint value; } gain;
        TEXTURE(usampler2D, source);
        IMAGE(r32ui, uimage2D, product);
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(product, at, texelFetch(source, at, 0) * gain.value);
        }"""
    layout = Binding("Gain", "uniforms"), Binding("source", "texture"), Binding("product", "image")
    pipeline = bench.create(ComputePipeline(label="test", source=source, groups=(layout,)))
    data, gain = np.arange(48, dtype=np.uint32).reshape(6, 8, 1), bench.buffer("uniform", np.uint32([3, 0, 0, 0]))
    a, b = (bench.texture_of(data, Format.R32UI, usage=TextureUsage.SAMPLED | TextureUsage.STORAGE) for _ in range(2))
    there, back = (Dispatch(pipeline, ((gain, Sampled(x, NEAREST_CLAMP), y),), (4, 2, 1)) for x, y in [(a, b), (b, a)])

    seen = bench.sample(a, "texture(source, uv)", kind="usampler2D", after=[there, there, back])

    assert bench.device.capabilities.compute
    assert_array_equal(seen[..., :1], data * 9)
    assert_array_equal(bench.read(b), data * 3)


def test_a_shader_error_names_the_pipeline_the_mistake_and_its_line(bench):
    with pytest.raises(ShaderError, match=r"(?s)'test'.*0[:(]3\b.*missing_name"):
        bench.pipeline("layout(location = 0) out vec4 color;\nvoid main() {\n    color = missing_name;\n}")

    assert_array_equal(bench.draw(Draw(bench.tinting(), ((bench.tint(1, 1, 1, 1),),), 3)), 1)


def test_a_texture_too_large_for_memory_is_refused_and_work_goes_on(bench):
    adapter, limits = bench.device.adapter, bench.device.capabilities
    if "NVIDIA" in adapter.driver and "OpenGL" in adapter.api:
        pytest.skip("this driver gives a texture its memory at first use")
    with pytest.raises(DeviceError, match="memory"):
        bench.target((limits.max_texture_size,) * 2, Format.RGBA32F, kind="array", layers=limits.max_texture_layers)

    assert_array_equal(bench.read(bench.texture_of(noise((2, 2)))), noise((2, 2)))


def test_capabilities_reach_what_opengl_es_3_guarantees(device):
    limits = device.capabilities

    assert limits == device.adapter.capabilities
    assert limits.max_texture_size >= 2048 and limits.max_texture_layers >= 256
    assert limits.max_texture_units >= 16 and limits.max_uniform_size >= 16384
    assert set(limits.sample_counts) >= set(Format) - {Format.RGBA8_SRGB}
    assert all(counts[0] == 1 and list(counts) == sorted(set(counts)) for counts in limits.sample_counts.values())
    assert 4 in limits.sample_counts[Format.RGBA8]


def test_adapters_are_chosen_by_index_or_by_type(context):
    adapters = context.adapters()
    usable = [adapter for adapter in adapters if adapter.capabilities]
    assert [adapter.index for adapter in adapters] == list(range(len(adapters)))

    with closing(context.create_device(usable[-1].index)) as device:
        assert device.adapter == usable[-1]
    with closing(context.create_device()) as device:
        assert device.adapter.type == max(adapter.type for adapter in usable)
    for index in (-1, len(adapters)):
        with pytest.raises(UsageError) as refusal:
            context.create_device(index)
        assert usable[0].name in str(refusal.value)


def test_a_device_closes_twice_with_work_in_flight_and_leaves_another_working(context, bench):
    ours = bench.texture_of(noise((2, 2)))
    other = Bench(context.create_device())
    target = other.target()
    other.start_read(target, color_pass(target, Draw(other.tinting(), ((other.tint(1, 1, 1, 1),),), 3)))

    for _ in range(2):
        other.device.close()
    context.close()

    assert_array_equal(bench.read(ours), noise((2, 2)))
