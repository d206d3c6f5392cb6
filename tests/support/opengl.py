"""Small drawings straight on an OpenGL device, for the driver's tests and the processes that they start."""

import numpy as np
from vitrail.servers.rendering.device.commands import Attachment, Draw, ReadTexture, RenderPass
from vitrail.servers.rendering.device.pipeline import Pipeline, TargetLayout
from vitrail.servers.rendering.device.resources import Format, Texture, TextureUsage

WHOLE_TARGET = "vec2(VERTEX_ID & 1, VERTEX_ID >> 1) * 4.0 - 1.0"


def make(device, resource):
    device.create(resource)
    return resource


def target(device, format=Format.RGBA8, size=(5, 3), samples=1):
    usage = TextureUsage.TARGET | TextureUsage.SAMPLED
    return make(device, Texture(label="target", size=size, format=format, usage=usage, samples=samples))


def filler(device, color, *, depth="0.5", declarations="", targets=None, **state):
    """A pipeline whose three vertices cover the target with a GLSL expression."""
    pipeline = Pipeline(
        label="filler",
        vertex=f"void main() {{ EMIT_POSITION(vec4({WHOLE_TARGET}, {depth}, 1.0) * 2.0); }}",
        fragment=f"{declarations}\nlayout(location = 0) out vec4 color;\nvoid main() {{ color = {color}; }}",
        targets=targets or TargetLayout((Format.RGBA8,)),
        **state,
    )
    return make(device, pipeline)


def read_command(texture):
    scalar, channels = texture.format.texel
    return ReadTexture(texture, np.zeros((*texture.size[::-1], channels), scalar))


def read(device, texture, *commands):
    command = read_command(texture)
    device.submit([*commands, command])
    device.finish_read(command)
    return command.into


def assert_draws(device, level=51):
    texture, pipeline = target(device), filler(device, f"vec4({level}.0 / 255.0)")
    pixels = read(device, texture, RenderPass("fill", (Attachment(texture),), None, [Draw(pipeline, (), 3)]))
    device.free(texture)
    device.free(pipeline)
    assert (pixels == level).all()
