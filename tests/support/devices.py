"""A workbench for tests that drive a `RenderingDevice` directly."""

import contextlib

import numpy as np
import pytest
from vitrail.servers.rendering.device.commands import (
    Attachment,
    Draw,
    ReadTexture,
    RenderPass,
    WriteBuffer,
    WriteTexture,
)
from vitrail.servers.rendering.device.interface import AdapterType
from vitrail.servers.rendering.device.pipeline import Binding, Pipeline, TargetLayout
from vitrail.servers.rendering.device.resources import NEAREST_CLAMP, Buffer, Format, Sampled, Texture, TextureUsage

DRIVERS = "vulkan", "opengl3", "opengl3_es"
DRAWN_AND_SAMPLED = TextureUsage.TARGET | TextureUsage.SAMPLED

# One triangle over the whole viewport, halfway in depth; `uv` runs from 0 at the top left to 1 at the bottom right.
FULLSCREEN = """
VARYING(0) out vec2 uv;
void main() {
    uv = vec2(VERTEX_ID & 1, VERTEX_ID >> 1) * 2.0;
    EMIT_POSITION(vec4(uv * 2.0 - 1.0, 0.5, 1.0));
}"""
TINT = "UNIFORMS(Tint) { vec4 value; } tint;"
TINT_GROUP = (Binding("Tint", "uniforms"),)


def open_context(driver, window_system=None):
    if driver == "vulkan":
        from vitrail.drivers.vulkan.context import VulkanContext

        return VulkanContext(window_system, validation=True)
    from vitrail.drivers.opengl.context import OpenGLContext

    return OpenGLContext(window_system, es=driver == "opengl3_es", validation=True)


@contextlib.contextmanager
def treated_as_discrete(driver):
    """A device made in this block stages its uploads and read-backs, as on a GPU with memory of its own."""
    with pytest.MonkeyPatch.context() as patch:
        if driver == "vulkan":
            discrete = dict.fromkeys(range(5), AdapterType.DISCRETE)
            patch.setattr("vitrail.drivers.vulkan.adapter.ADAPTER_TYPES", discrete)
        elif driver:
            patch.setattr("vitrail.drivers.opengl.adapter.adapter_type", lambda name: AdapterType.DISCRETE)
        yield


def fragment(expression, declarations="", output="vec4"):
    return f"""{declarations}
        VARYING(0) in vec2 uv;
        layout(location = 0) out {output} color;
        void main() {{ color = {expression}; }}"""


def floats(*values):
    return np.array(values, np.float32)


def noise(size, format=Format.RGBA8, seed=0):
    scalar, channels = format.texel
    shape, random = (size[1], size[0], channels), np.random.default_rng(seed)
    if np.issubdtype(scalar, np.floating):
        return random.uniform(-100, 100, shape).astype(scalar)
    return random.integers(0, np.iinfo(scalar).max, shape, scalar, endpoint=True)


def color_pass(target, *draws, clear=(0, 0, 0, 0), depth=None, **attachment):
    return RenderPass("test", (Attachment(target, clear, **attachment),), depth, draws)


def read_of(texture, rect=None):
    (scalar, channels), (width, height) = texture.format.texel, rect[2:] if rect else texture.size
    return ReadTexture(texture, np.empty((height, width, channels), scalar), rect)


class Bench:
    """Makes resources, and frees at `close` those that the test did not."""

    def __init__(self, device):
        self.device = device
        self._made = []

    def close(self):
        while self._made:
            self.device.free(self._made.pop())

    def create(self, resource):
        self.device.create(resource)
        self._made.append(resource)
        return resource

    def free(self, resource):
        self._made.remove(resource)
        self.device.free(resource)

    def submit(self, *commands):
        self.device.submit(commands)

    def buffer(self, usage, data, **description):
        buffer = self.create(Buffer(label="test", size=data.nbytes, usage=usage, **description))
        self.submit(WriteBuffer(buffer, data))
        return buffer

    def tint(self, *color, **description):
        return self.buffer("uniform", floats(*color), **description)

    def texture(self, size, format=Format.RGBA8, **description):
        return self.create(Texture(label="test", size=size, format=format, **description))

    def texture_of(self, data, format=Format.RGBA8, **description):
        texture = self.texture(data.shape[1::-1], format, **description)
        self.submit(WriteTexture(texture, data))
        return texture

    def target(self, size=(4, 4), format=Format.RGBA32F, usage=TextureUsage.TARGET, **description):
        return self.texture(size, format, usage=usage, **description)

    def pipeline(self, fragment, vertex=FULLSCREEN, colors=(Format.RGBA32F,), depth=None, samples=1, **state):
        targets = TargetLayout(colors, depth, samples)
        return self.create(Pipeline(label="test", vertex=vertex, fragment=fragment, targets=targets, **state))

    def tinting(self, **state):
        """A pipeline that fills the viewport with the colour in its one uniform buffer."""
        return self.pipeline(fragment("tint.value", TINT), groups=(TINT_GROUP,), **state)

    def start_read(self, texture, *commands):
        read = read_of(texture)
        self.submit(*commands, read)
        return read

    def read(self, texture, *commands):
        """Submit the commands with a read-back, and return its array."""
        read = self.start_read(texture, *commands)
        self.device.finish_read(read)
        return read.into

    def draw(self, *draws, size=(4, 4), clear=(0, 0, 0, 0)):
        """The picture that the draws make, in the format of their pipeline."""
        target = self.target(size, draws[0].pipeline.targets.colors[0])
        return self.read(target, color_pass(target, *draws, clear=clear))

    def sample(self, texture, expression, sampler=NEAREST_CLAMP, kind="sampler2D", size=None, after=()):
        """The float picture of a GLSL expression, in which the texture is `source`."""
        shader = fragment(f"vec4({expression})", f"TEXTURE({kind}, source);")
        pipeline = self.pipeline(shader, groups=((Binding("source", "texture"),),))
        target = self.target(size or texture.size)
        return self.read(target, *after, color_pass(target, Draw(pipeline, ((Sampled(texture, sampler),),), 3)))
