"""Each rule of the device interface, broken once. Sound frames pass in all other tests, which run under validation."""

from dataclasses import replace

import numpy as np
import pytest
from vitrail.servers.rendering.device.block_sizes import least_block_size
from vitrail.servers.rendering.device.commands import (
    Attachment,
    Dispatch,
    Draw,
    GenerateMipmaps,
    Indices,
    IndirectArguments,
    Present,
    ReadTexture,
    RenderPass,
    WriteBuffer,
    WriteTexture,
)
from vitrail.servers.rendering.device.interface import VSyncMode
from vitrail.servers.rendering.device.null import LEAST_LIMITS, NullDevice
from vitrail.servers.rendering.device.pipeline import (
    PREMULTIPLIED_OVER,
    Binding,
    ComputePipeline,
    VertexAttribute,
    VertexLayout,
)
from vitrail.servers.rendering.device.resources import NEAREST_CLAMP, Buffer, Format, Sampled, TextureUsage
from vitrail.servers.rendering.device.validation import ValidatingDevice, ValidationError

from tests.support.devices import DRAWN_AND_SAMPLED, Bench, color_pass, floats, noise, read_of
from vitrail import DeviceError

RGBA8, DEPTH = Format.RGBA8, Format.DEPTH32F
POSITION = VertexAttribute(0, "vec3", 0)


@pytest.fixture
def null():
    return NullDevice(replace(LEAST_LIMITS, indirect_draws=True))


@pytest.fixture
def bench(null):
    return Bench(ValidatingDevice(null))


def bindings(**counts):
    return (tuple(Binding(f"{kind}{index}", kind) for kind, count in counts.items() for index in range(count)),)


def laid_out(bench, stride, *attributes, per_instance=False):
    return bench.pipeline("", vertex_layouts=(VertexLayout(stride, attributes, per_instance),))


def computing(bench, **counts):
    return bench.create(ComputePipeline(label="test", source="", groups=bindings(**counts)))


def freed(bench, resource):
    bench.free(resource)
    return resource


def discarded(bench, **description):
    target = bench.target(usage=DRAWN_AND_SAMPLED, **description)
    bench.submit(color_pass(target, keep=False))
    return target


def sampling(bench, texture, sampler=NEAREST_CLAMP, stage="all"):
    return Draw(bench.pipeline("", groups=bindings(texture=1)), ((Sampled(texture, sampler, stage),),), 3)


def block(bench, members, buffer):
    return Draw(bench.pipeline(f"UNIFORMS(uniforms0) {{ {members} }};", groups=bindings(uniforms=1)), ((buffer,),), 3)


def mesh(bench, count=3, offset=0, values=None, at=0, per_instance=False, **fields):
    """Three vertices, 16 bytes apart. The last has no padding."""
    vertices = ((bench.buffer("vertex", np.zeros(44, np.uint8)), offset),)
    indices = values and Indices(bench.buffer("index", np.uint16(values)), at, 2)
    return Draw(laid_out(bench, 16, POSITION, per_instance=per_instance), (), count, vertices, indices, **fields)


def indirect(bench, offset=0, usage="storage", draws=1, **fields):
    return mesh(bench, indirect=IndirectArguments(bench.buffer(usage, np.zeros(6, np.uint32)), offset, draws), **fields)


def drawing(bench, draw):
    return color_pass(bench.target(), draw)


RESOURCES = {
    "size is -1": lambda b: b.create(Buffer(label="test", size=-1, usage="vertex")),
    "it exists": lambda b: b.create(b.texture((1, 1))),
    "Free it once": lambda b: b.device.free(freed(b, b.texture((1, 1)))),
    r"size is \(2049, 1\)": lambda b: b.texture((2049, 1)),
    r"size is \(0, 1\)": lambda b: b.texture((0, 1)),
    "257 layers": lambda b: b.texture((1, 1), kind="array", layers=257),
    "1 layers": lambda b: b.texture((1, 1), kind="cube"),
    "square": lambda b: b.texture((1, 2), kind="cube", layers=6),
    "4 mip levels.* to 3": lambda b: b.texture((7, 1), mips=4),
    "3D texture cannot be drawn to": lambda b: b.target(kind="3d"),
    "cannot draw to RG11B10F": lambda b: b.target(format=Format.RG11B10F),
    "RGBA8 with 8 samples": lambda b: b.target(format=RGBA8, samples=8),
    "is multisampled": lambda b: b.texture((1, 1), samples=4),
    "5 bind groups": lambda b: b.pipeline("", groups=((),) * 5),
    "'texture0' 2 times": lambda b: b.pipeline("", groups=bindings(texture=1) * 2),
    "vertex stage sees 17": lambda b: b.pipeline("", groups=bindings(texture=15, vertex_texture=2)),
    "fragment stage sees 17": lambda b: b.pipeline("", groups=bindings(texture=1, fragment_texture=16)),
    "compute stage sees 17": lambda b: computing(b, fragment_texture=17),
    "13 uniform blocks": lambda b: b.pipeline("", groups=bindings(uniforms=13)),
    "1 storage images": lambda b: b.pipeline("", groups=bindings(image=1)),
    "5 storage images": lambda b: computing(b, image=5),
    "1 storage buffers": lambda b: b.pipeline("", groups=bindings(storage=1)),
    "5 storage buffers": lambda b: computing(b, storage=5),
    "this device binds 134217728": lambda b: b.create(Buffer(label="test", size=2**27 + 4, usage="storage")),
    "5 colour targets": lambda b: b.pipeline("", colors=(RGBA8,) * 5),
    "depth format stands for colour": lambda b: b.pipeline("", colors=(DEPTH,)),
    "RGBA32F with 4 samples": lambda b: b.pipeline("", samples=4),
    "blends into RGBA32F": lambda b: b.pipeline("", blend=PREMULTIPLIED_OVER),
    "stride of 2052": lambda b: laid_out(b, 2052),
    "attribute 0 is taken": lambda b: laid_out(b, 12, POSITION, POSITION),
    "attribute 16 .* out of range": lambda b: laid_out(b, 12, POSITION._replace(location=16)),
    "outside its stride": lambda b: laid_out(b, 8, POSITION),
    "9 clip distances": lambda b: b.pipeline("", clip_distances=9),
}
COMMANDS = {
    "write buffer 'test': it was freed": lambda b: WriteBuffer(freed(b, b.tint(1)), floats(1)),
    "not contiguous": lambda b: WriteBuffer(b.tint(1, 2), floats(1, 2, 3, 4)[::2]),
    "4 bytes at 5 lie outside its 8": lambda b: WriteBuffer(b.tint(1, 2), floats(1), 5),
    "it is a stream": lambda b: WriteBuffer(b.tint(1, 2, stream=True), floats(1), 4),
    "write texture 'test': it was freed": lambda b: WriteTexture(freed(b, b.texture((1, 1))), noise((1, 1))),
    "array is float32": lambda b: WriteTexture(b.texture((1, 1)), noise((1, 1), Format.RGBA32F)),
    r"array is uint8 \(1, 1, 1\)": lambda b: WriteTexture(b.texture((1, 1)), noise((1, 1), Format.R8)),
    "no level 1 in layer 0": lambda b: WriteTexture(b.texture((2, 2)), noise((1, 1)), mip=1),
    r"\(1, 0, 2, 1\) leaves": lambda b: WriteTexture(b.texture((4, 4), mips=2), noise((2, 1)), (1, 0), mip=1),
    "not a filterable": lambda b: GenerateMipmaps(b.texture((2, 2), Format.R32F, mips=2)),
    "DEPTH32F is never copied": lambda b: read_of(b.target(format=DEPTH)),
    "read texture 'test': it is multisampled": lambda b: read_of(b.target(format=RGBA8, samples=4)),
    "kind 'array'": lambda b: read_of(b.texture((1, 1), kind="array")),
    r"\(0, 3, 1, 2\) leaves": lambda b: read_of(b.target(), (0, 3, 1, 2)),
    "one of 64 float32": lambda b: ReadTexture(b.target(), floats(1)),
    "read texture 'test': .*keep=False": lambda b: read_of(discarded(b)),
    "present texture 'test': it is RGBA32F": lambda b: Present(b.target(), 0),
    "window 3 is not ready": lambda b: Present(b.texture((1, 1)), 3),
    "65536, 1, 1": lambda b: Dispatch(computing(b), ((),), (65536, 1, 1)),
    "lacks the usage STORAGE": lambda b: Dispatch(computing(b, image=1), ((b.target(),),), (1, 1, 1)),
    "Bind a 'storage' one": lambda b: Dispatch(computing(b, storage=1), ((b.tint(1),),), (1, 1, 1)),
    "no attachment": lambda b: RenderPass("test", (), None, ()),
    "its texture 'test' was freed": lambda b: color_pass(freed(b, b.target())),
    "lacks the usage TARGET": lambda b: color_pass(b.texture((1, 1))),
    "Attach it as depth": lambda b: color_pass(b.target(format=DEPTH)),
    "differs in size": lambda b: color_pass(b.target(), depth=Attachment(b.target((2, 2), DEPTH))),
    "no layer 1": lambda b: color_pass(b.target(), layer=1),
    "its texture 'test' .*keep=False": lambda b: color_pass(discarded(b), clear=None),
    "four values": lambda b: color_pass(b.target(), clear=(0,)),
    "not a multisampled": lambda b: color_pass(b.target(), resolve=b.target()),
    "which lacks": lambda b: color_pass(b.target(format=RGBA8, samples=4), resolve=b.texture((4, 4))),
    "cannot be resolved": lambda b: color_pass(b.target(format=RGBA8, samples=4), resolve=b.target()),
    "sampled while it is written": lambda b: color_pass(own := b.target(usage=DRAWN_AND_SAMPLED), sampling(b, own)),
}
DRAWS = {
    r"draws to RGBA8 \(x1\), not RGBA32F": lambda b: Draw(b.pipeline("", colors=(RGBA8,)), (), 3),
    "the pipeline was freed": lambda b: Draw(freed(b, b.pipeline("")), (), 3),
    r"have \[0\] members, and their layouts \[1\]": lambda b: Draw(b.tinting(), ((),), 3),
    "given a 'vertex_texture'": lambda b: sampling(b, b.texture((1, 1)), stage="vertex"),
    "given a 'image'": lambda b: Draw(b.tinting(), ((b.texture((1, 1)),),), 3),
    "'texture0', was freed": lambda b: sampling(b, freed(b, b.texture((1, 1)))),
    "lacks the usage SAMPLED": lambda b: sampling(b, b.target()),
    "is multisampled": lambda b: sampling(b, b.target(format=RGBA8, usage=DRAWN_AND_SAMPLED, samples=4)),
    "'texture0', .*keep=False": lambda b: sampling(b, discarded(b)),
    "sampler compares": lambda b: sampling(b, b.texture((1, 1)), NEAREST_CLAMP._replace(compare="less")),
    "'uniforms0', was freed": lambda b: block(b, "float a;", freed(b, b.tint(1))),
    "usage 'vertex'": lambda b: block(b, "float a;", b.buffer("vertex", floats(1))),
    "16 bytes, and is read up to 20": lambda b: block(b, "vec4 a; float b;", b.tint(1, 2, 3, 4)),
    "block of 16400 bytes": lambda b: block(b, "vec4 a[1025];", b.tint(*[0] * 4100)),
    "negative": lambda b: mesh(b, first_instance=-1),
    "the viewport is": lambda b: mesh(b, viewport=(0, 0, 0, 1)),
    r"scissor \(2, 0, 3, 1\) leaves": lambda b: mesh(b, scissor=(2, 0, 3, 1)),
    r"scissor \(-1, 0, 1, 1\) leaves": lambda b: mesh(b, scissor=(-1, 0, 1, 1)),
    "0 vertex buffers for 1": lambda b: mesh(b)._replace(vertices=()),
    "from byte -4": lambda b: mesh(b, offset=-4),
    "read up to 48": lambda b: mesh(b, offset=4),
    "read up to 60": lambda b: mesh(b, count=4),
    "read up to 76": lambda b: mesh(b, per_instance=True, instances=2, first_instance=3),
    "read up to 92": lambda b: mesh(b, values=[0, 5, 1]),
    "6 bytes, and is read up to 8": lambda b: mesh(b, values=[0, 1, 2], at=2),
    "start at 1": lambda b: mesh(b, values=[0, 1, 2, 0], at=1),
    "stands for 2 draws": lambda b: indirect(b, draws=2),
    "arguments start at 2": lambda b: indirect(b, 2),
    "24 bytes, and is read up to 28": lambda b: indirect(b, 8),
    "Create it with 'storage'": lambda b: indirect(b, usage="vertex"),
    "Leave those to its arguments": lambda b: indirect(b, first_instance=1),
    "may have 18000000 vertices": lambda b: indirect(b, instances=6_000_000),
    "index 65535 restarts": lambda b: mesh(b, values=[0, 1, 65535]),
}


@pytest.mark.parametrize("cause", RESOURCES)
def test_a_faulty_resource_is_named(bench, cause):
    with pytest.raises(ValidationError, match=rf"^Cannot \w+ \w+ 'test': .*{cause}"):
        RESOURCES[cause](bench)


@pytest.mark.parametrize("cause", COMMANDS)
def test_a_faulty_command_never_reaches_the_driver(bench, null, cause):
    command = COMMANDS[cause](bench)
    null.commands.clear()
    with pytest.raises(ValidationError, match=cause):
        bench.submit(command)
    assert not null.commands


@pytest.mark.parametrize("cause", DRAWS)
def test_a_faulty_draw_is_named_with_its_pass(bench, cause):
    command = color_pass(bench.target(), mesh(bench), DRAWS[cause](bench))
    with pytest.raises(ValidationError, match=f"pass 'test': in draw 1, with pipeline 'test', .*{cause}"):
        bench.submit(command)


def test_what_just_fits_is_handed_on(bench, null):
    bench.pipeline("", groups=bindings(vertex_texture=16, fragment_texture=16, uniforms=12))
    bench.device.configure_window(0, (1, 1), VSyncMode.ENABLED)
    reused = discarded(bench)
    commands = [
        color_pass(reused, mesh(bench, scissor=(0, 0, 4, 4)), mesh(bench, values=[9, 0, 2, 1], at=2)),
        color_pass(reused, mesh(bench, 99, per_instance=True, instances=2, first_instance=1), clear=None),
        color_pass(discarded(bench, kind="array", layers=2), clear=None, layer=1),
        drawing(bench, block(bench, "vec4 a[1024];", bench.tint(*[0] * 4096))),
        Present(bench.texture((2048, 1), mips=12), 0),
    ]
    null.commands.clear()
    bench.submit(*commands)
    assert list(map(id, null.commands)) == list(map(id, commands))


def test_features_that_the_device_lacks_are_refused():
    bench = Bench(ValidatingDevice(NullDevice(replace(LEAST_LIMITS, compute=False, clip_distances=False))))
    with pytest.raises(ValidationError, match="no compute shaders"):
        computing(bench)
    with pytest.raises(ValidationError, match="no storage images"):
        bench.target(usage=TextureUsage.STORAGE)
    with pytest.raises(ValidationError, match="1 clip distances"):
        bench.pipeline("", clip_distances=1)


def test_a_read_is_finished_once(bench):
    bench.device.finish_read(read := bench.start_read(bench.target()))
    for call in bench.device.is_read_done, bench.device.finish_read:
        with pytest.raises(ValidationError, match="not under way"):
            call(read)


def test_an_indirect_draw_needs_its_capability():
    bench = Bench(ValidatingDevice(NullDevice()))
    with pytest.raises(ValidationError, match="no indirect draws"):
        bench.submit(drawing(bench, indirect(bench)))


def test_a_refused_submission_leaves_no_trace(bench, null, monkeypatch):
    def refuse(_):
        raise DeviceError("It is out of memory.")

    draw = mesh(bench, values=[0, 1, 2])
    commands = (
        color_pass(bench.target(), draw, clear=None, keep=False),
        WriteBuffer(draw.indices.buffer, np.uint16([9])),
    )
    with monkeypatch.context() as patch, pytest.raises(DeviceError):
        patch.setattr(null, "submit", refuse)
        bench.submit(*commands)

    bench.submit(*commands)
    with pytest.raises(ValidationError, match="keep=False"):
        bench.submit(*commands)


@pytest.mark.parametrize(
    ("before", "members", "size"),
    [
        ("", "vec3 a; float b;", 16),
        ("", "float a; vec2 b; vec3 c; // mat4 d;\n", 28),
        ("", "int a; mat3 b; float c[2];", 96),
        ("struct Pair { vec3 a; vec2 b; };", "float a; Pair b[3];", 112),
        ("#define MANY 5\n", "\n#ifdef MANY\nvec4 a[MANY];\n#else\nvec4 a[2];\n#endif\n", 80),
        ("", "\n#ifdef MANY\nvec4 a[MANY];\n#else\nvec4 a[2];\n#endif\n", 32),
        ("", "vec2 a;\n#if UNKNOWN\nmat4 b;\n#endif\n", 8),
    ],
)
def test_block_sizes_follow_std140(before, members, size):
    assert least_block_size(f"{before}UNIFORMS(Block) {{ {members} }} block;", "Block") == size


def test_the_flag_turns_validation_on(one_main):
    assert isinstance(one_main.rendering_server._storage.queue.device, ValidatingDevice)
