"""Uploads, read-backs and sampling, on every driver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vitrail.servers.rendering.device.commands import Draw, GenerateMipmaps, WriteTexture
from vitrail.servers.rendering.device.pipeline import Binding
from vitrail.servers.rendering.device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Format, Sampled, Sampler

from tests.support.devices import DRAWN_AND_SAMPLED, FULLSCREEN, color_pass, fragment, noise

UPLOADED = [format for format in Format if not format.is_depth and format is not Format.RG11B10F]
TRILINEAR_BY_LEVEL = Sampler("nearest", "nearest", "nearest", "clamp", "clamp")


def srgb_to_linear(value):
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def flat(size, value):
    return np.full((size[1], size[0], 4), value, np.uint8)


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (641, 359)])
@pytest.mark.parametrize("format", UPLOADED)
def test_what_is_written_reads_back(bench, format, size):
    data = noise(size, format)
    assert_array_equal(bench.read(bench.texture_of(data, format)), data)


@pytest.mark.parametrize("format", UPLOADED)
def test_a_shader_sees_row_0_at_the_top_and_each_format_decoded(bench, format):
    data = noise((5, 3), format)
    kind = "usampler2D" if format.is_integer else "sampler2D"

    seen = bench.sample(bench.texture_of(data, format), "texture(source, uv)", kind=kind)

    expected = data / 255 if data.dtype == np.uint8 else data.astype(float)
    if format is Format.RGBA8_SRGB:
        expected[..., :3] = srgb_to_linear(expected[..., :3])
    assert_allclose(seen[..., : data.shape[2]], expected, rtol=1e-6, atol=0.004 * (format is Format.RGBA8_SRGB))


def test_partial_writes_land_at_their_origin_in_order(bench):
    expected = noise((9, 8))
    texture = bench.texture_of(expected.copy())
    writes = []
    for seed, (x, y, width, height) in enumerate([(1, 0, 3, 2), (5, 4, 4, 4), (2, 1, 5, 5), (2, 1, 1, 1)], 1):
        expected[y : y + height, x : x + width] = patch = noise((width, height), seed=seed)
        writes.append(WriteTexture(texture, patch, (x, y)))

    assert_array_equal(bench.read(texture, *writes), expected)


def test_reads_keep_their_moment_and_finish_in_any_order(bench):
    texture = bench.texture((3, 2))
    pictures = [noise((3, 2), seed=seed) for seed in range(20)]
    reads = [bench.start_read(texture, WriteTexture(texture, picture)) for picture in pictures]
    bench.free(texture)

    for read in reversed(reads):
        bench.device.finish_read(read)

    assert_array_equal([read.into for read in reads], pictures)


@pytest.mark.parametrize(
    ("wrap", "columns"),
    [("repeat", [0, 1, 2] * 3), ("mirror", [2, 1, 0, 0, 1, 2, 2, 1, 0]), ("clamp", [0, 0, 0, 0, 1, 2, 2, 2, 2])],
)
def test_each_axis_wraps_in_its_own_way(bench, wrap, columns):
    data = noise((3, 3))
    texture, sampler = bench.texture_of(data), Sampler("nearest", "nearest", None, wrap, "repeat")

    seen = bench.sample(texture, "texture(source, uv * 3.0 - 1.0)", sampler, size=(9, 9))

    assert_allclose(seen, data[[0, 1, 2] * 3][:, columns] / 255, atol=1e-6)


@pytest.mark.parametrize("anisotropy", [1, 1024])
def test_linear_magnification_interpolates_between_texel_centres(bench, anisotropy):
    texture = bench.texture_of(np.array([[[0], [255]]], np.uint8), Format.R8)

    seen = bench.sample(texture, "texture(source, uv)", LINEAR_CLAMP._replace(anisotropy=anisotropy), size=(4, 1))

    assert_allclose(seen[0, :, 0], [0, 0.25, 0.75, 1], atol=0.01 if anisotropy == 1 else 0.2)


def test_minification_has_a_filter_of_its_own(bench):
    texture = bench.texture_of(np.tile(np.uint8([0, 255]), (8, 4)).reshape(8, 8, 1), Format.R8)

    seen = bench.sample(texture, "texture(source, uv)", Sampler("nearest", "linear", None), size=(4, 4))

    assert_allclose(seen[..., 0], 0.5, atol=0.01)


@pytest.mark.parametrize(("mip_filter", "expected"), [(None, 0.0), ("nearest", 1.0), ("linear", 0.75)])
def test_mip_filters(bench, mip_filter, expected):
    texture = bench.texture((2, 2), mips=2)
    bench.submit(WriteTexture(texture, flat((2, 2), 0)), WriteTexture(texture, flat((1, 1), 255), mip=1))

    seen = bench.sample(texture, "textureLod(source, uv, 0.75)", Sampler(mip_filter=mip_filter))

    assert_allclose(seen, expected, atol=0.1)  # drivers may shorten the blend between levels


@pytest.mark.parametrize("format", [Format.R8, Format.RGBA8, Format.RGBA8_SRGB, Format.RGBA16F])
def test_mipmaps_are_means_in_linear_light(bench, format):
    data = noise((8, 4), format)
    linear = data / 255 if data.dtype == np.uint8 else data.astype(float)
    if format is Format.RGBA8_SRGB:
        linear[..., :3] = srgb_to_linear(linear[..., :3])
    texture = bench.texture_of(data, format, mips=4)
    bench.submit(GenerateMipmaps(texture))

    for mip in (1, 3):
        width, height = size = texture.mip_size(mip)
        seen = bench.sample(texture, f"textureLod(source, uv, {mip}.0)", TRILINEAR_BY_LEVEL, size=size)
        means = linear.reshape(height, 4 // height, width, 8 // width, -1).mean((1, 3))
        assert_allclose(seen[..., : data.shape[2]], means, atol=0.012 * np.abs(linear).max())


@pytest.mark.parametrize("layers", [1, 3])
def test_array_layers(bench, layers):
    texture = bench.texture((2, 2), kind="array", layers=layers)
    bench.submit(*(WriteTexture(texture, flat((2, 2), 50 * (n + 1)), layer=n) for n in range(layers)))

    lookup = "texture(source, vec3(uv, floor(gl_FragCoord.x)))"
    seen = bench.sample(texture, lookup, kind="sampler2DArray", size=(layers, 1))

    assert_allclose(seen[0, :, 0] * 255, [50, 100, 150][:layers], atol=0.01)


# The direction through (s, t) of each face, both from -1 to 1: the table that Vulkan and OpenGL share.
FACES = ["1.0, -t, -s", "-1.0, -t, s", "s, 1.0, t", "s, -1.0, -t", "s, -t, 1.0", "-s, -t, -1.0"]


@pytest.mark.parametrize("face", range(6))
def test_cube_faces_have_the_standard_order_and_orientation(bench, face):
    texture = bench.texture((4, 4), kind="cube", layers=6)
    bench.submit(*(WriteTexture(texture, noise((4, 4), seed=n), layer=n) for n in range(6)))
    direction = FACES[face].replace("s", "(uv.x * 2.0 - 1.0)").replace("t", "(uv.y * 2.0 - 1.0)")

    seen = bench.sample(texture, f"texture(source, vec3({direction}))", kind="samplerCube")

    assert_allclose(seen, noise((4, 4), seed=face) / 255, atol=1e-6)


def test_a_cube_is_filtered_across_its_seams(bench):
    texture = bench.texture((4, 4), kind="cube", layers=6)
    bench.submit(*(WriteTexture(texture, flat((4, 4), 255 * (n == 0)), layer=n) for n in range(6)))

    seen = bench.sample(texture, "texture(source, vec3(1.0, 0.0, 0.999))", LINEAR_CLAMP, "samplerCube")

    assert_allclose(seen, 0.5, atol=0.02)


def test_a_pass_draws_to_one_layer_and_the_other_layers_and_levels_keep_theirs(bench):
    texture = bench.target((4, 4), Format.RGBA8, DRAWN_AND_SAMPLED, kind="array", layers=2, mips=2)
    ramp = bench.pipeline(fragment("vec4(uv, 0.0, 1.0)"), colors=(Format.RGBA8,))
    commands = [
        WriteTexture(texture, flat((4, 4), 10)),
        WriteTexture(texture, flat((2, 2), 20), mip=1),
        WriteTexture(texture, flat((2, 2), 51), layer=1, mip=1),
        color_pass(texture, Draw(ramp, (), 3), layer=1),
    ]
    lookup = "textureLod(source, vec3(fract(uv * 2.0), floor(uv.x * 2.0)), floor(uv.y * 2.0))"

    seen = bench.sample(texture, lookup, TRILINEAR_BY_LEVEL, "sampler2DArray", (8, 8), commands) * 255

    assert_allclose([seen[0, 0, 0], seen[4, 0, 0], seen[4, 4, 0]], [10, 20, 51], atol=0.01)
    assert_allclose([seen[0, 4:, 0], seen[:4, 4, 1]], [np.arange(0.5, 4) / 4 * 255] * 2, atol=0.6)


def test_a_pass_draws_to_a_cube_face_as_an_upload_would_write_it(bench):
    texture = bench.target((4, 4), Format.RGBA16F, DRAWN_AND_SAMPLED, kind="cube", layers=6)
    ramp = bench.pipeline(fragment("vec4(uv, 0.0, 1.0)"), colors=(Format.RGBA16F,))
    bench.submit(color_pass(texture, Draw(ramp, (), 3), layer=2))

    seen = bench.sample(texture, "texture(source, vec3(uv * 2.0 - 1.0, 1.0).xzy)", kind="samplerCube")

    assert_allclose(seen[..., :2], (np.dstack(np.meshgrid(range(4), range(4))) + 0.5) / 4, atol=1e-3)


def test_textures_may_be_bound_before_they_are_written_and_go_unused(bench):
    layout = (Binding("unused", "texture"), Binding("blank", "texture"), Binding("source", "texture"))
    declarations = "TEXTURE(sampler2D, source); TEXTURE(sampler2D, blank);"
    shader = fragment("texture(source, uv) + vec4(step(2.0, texture(blank, uv).r))", declarations)
    pipeline = bench.pipeline(shader, groups=((), layout), colors=(Format.RGBA8,))
    textures = bench.texture((1, 1)), bench.texture((1, 1)), bench.texture_of(noise((4, 4)))

    seen = bench.draw(Draw(pipeline, ((), tuple(Sampled(texture, NEAREST_CLAMP) for texture in textures)), 3))

    assert_array_equal(seen, noise((4, 4)))


def test_a_vertex_shader_fetches_texels(bench):
    vertex = """
        TEXTURE(sampler2D, corners);
        VARYING(0) out vec2 uv;
        void main() {
            uv = vec2(0.0);
            EMIT_POSITION(texelFetch(corners, ivec2(VERTEX_ID, 0), 0));
        }"""
    pipeline = bench.pipeline(fragment("vec4(1.0)"), vertex, groups=((Binding("corners", "texture"),),))
    corners = bench.texture_of(np.float32([[[0, -1, 0, 1], [0, 3, 0, 1], [4, -1, 0, 1]]]), Format.RGBA32F)

    seen = bench.draw(Draw(pipeline, ((Sampled(corners, NEAREST_CLAMP),),), 3))

    assert_array_equal(seen[..., 0], [[0, 0, 1, 1]] * 4)


def test_passes_feed_each_other_back_and_forth_in_one_submission(bench):
    pipeline = bench.pipeline(
        fragment("texture(source, uv) * 2.0 + 1.0", "TEXTURE(sampler2D, source);"),
        groups=((Binding("source", "texture"),),),
    )
    pair = [bench.target(usage=DRAWN_AND_SAMPLED) for _ in range(2)]
    passes = [
        color_pass(pair[n % 2], Draw(pipeline, ((Sampled(pair[1 - n % 2], NEAREST_CLAMP),),), 3)) for n in range(6)
    ]

    assert_array_equal(bench.read(pair[1], color_pass(pair[1]), *passes), 2**6 - 1)


def test_two_floats_are_drawn_to_and_sampled_exactly(bench):
    pair = bench.target(format=Format.RG32F, usage=DRAWN_AND_SAMPLED)
    shader = bench.pipeline(fragment("vec2(16777215.0, -0.375)", output="vec2"), colors=(Format.RG32F,))

    seen = bench.sample(pair, "texture(source, uv)", after=[color_pass(pair, Draw(shader, (), 3))])

    assert_array_equal(seen, np.broadcast_to([16777215, -0.375, 0, 1], seen.shape))


def test_each_stage_has_16_textures_of_its_own(bench):
    stages = {f"{stage}_{index}": stage for stage in ("vertex", "fragment") for index in range(16)}
    group = tuple(
        Sampled(
            bench.texture_of(np.full((1, 1, 1), 2.0 ** (index % 16) + index // 16, np.float32), Format.R32F),
            NEAREST_CLAMP,
            stage,
        )
        for index, stage in enumerate(stages.values())
    )

    def textures_and_sum(stage):
        names = [name for name in stages if stages[name] == stage]
        fetches = " + ".join(f"texelFetch({name}, ivec2(0), 0).r" for name in names)
        return "".join(f"TEXTURE(sampler2D, {name});" for name in names), fetches

    textures, total = textures_and_sum("vertex")
    vertex = f"{textures} VARYING(1) flat out float total;" + FULLSCREEN.replace("uv = ", f"total = {total}; uv = ")
    textures, total = textures_and_sum("fragment")
    shader = fragment(f"vec4(total, {total}, 0.0, 0.0)", f"{textures} VARYING(1) flat in float total;")
    layout = tuple(Binding(name, member.kind) for name, member in zip(stages, group, strict=True))

    seen = bench.draw(Draw(bench.pipeline(shader, vertex, groups=(layout,)), (group,), 3))

    assert_array_equal(seen[0, 0, :2], [2**16 - 1, 2**16 - 1 + 16])
