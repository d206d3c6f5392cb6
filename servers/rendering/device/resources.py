"""Buffers, textures and samplers.

A buffer or texture is an immutable description whose identity is its handle: `RenderingDevice.create` gives it
memory, and `free` takes that back. Samplers are values, which drivers cache.
"""

from enum import IntFlag, StrEnum, auto
from typing import Literal, NamedTuple

import numpy as np

from ....core.arrays import F32, Ints
from ....core.dataclass import dataclass

Size = tuple[int, int]  # width, height
Rect = tuple[int, int, int, int]  # left, top, width, height
Compare = Literal["never", "less", "less_equal", "equal", "not_equal", "greater_equal", "greater", "always"]
BindingKind = Literal["uniforms", "texture", "vertex_texture", "fragment_texture", "image", "storage", "structure"]
BufferUsage = Literal["vertex", "index", "uniform", "storage"]
Filter = Literal["nearest", "linear"]
TextureKind = Literal["2d", "array", "cube", "3d"]  # the last is only written and sampled, and has one level
Wrap = Literal["repeat", "mirror", "clamp"]


class Format(StrEnum):
    """A texel format. Float32 and integers are never filtered or blended, and depth is never uploaded or read back."""

    R8 = auto()
    RGBA8 = auto()
    RGBA8_SRGB = auto()  # sampled only; shaders encode their own output
    RG11B10F = auto()
    RGBA16F = auto()
    R32F = auto()
    RG32F = auto()
    RGBA32F = auto()
    R32UI = auto()
    RGBA32UI = auto()
    DEPTH32F = auto()

    @property
    def texel(self) -> tuple[type[np.generic], int]:
        """The NumPy type and channel count of uploads and read-backs."""
        return _TEXELS[self]

    @property
    def texel_size(self) -> int:
        scalar, channels = self.texel
        return np.dtype(scalar).itemsize * channels

    @property
    def is_depth(self) -> bool:
        return self is Format.DEPTH32F

    @property
    def is_integer(self) -> bool:
        return self is Format.R32UI or self is Format.RGBA32UI


_TEXELS: dict[Format, tuple[type[np.generic], int]] = {
    Format.R8: (np.uint8, 1),
    Format.RGBA8: (np.uint8, 4),
    Format.RGBA8_SRGB: (np.uint8, 4),
    Format.RG11B10F: (np.uint32, 1),  # packed; neither uploaded nor read back
    Format.RGBA16F: (np.float16, 4),
    Format.R32F: (np.float32, 1),
    Format.RG32F: (np.float32, 2),
    Format.RGBA32F: (np.float32, 4),
    Format.R32UI: (np.uint32, 1),
    Format.RGBA32UI: (np.uint32, 4),
    Format.DEPTH32F: (np.float32, 1),
}


class TextureUsage(IntFlag):
    """How a texture may be bound. Any single-sample colour texture may also be written, read and mipmapped."""

    SAMPLED = auto()
    TARGET = auto()
    STORAGE = auto()  # needs `Capabilities.compute`


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Buffer:
    """A buffer of `size` bytes.

    A storage buffer needs `Capabilities.compute`. Compute shaders read and write it, and draws may take vertices and
    indirect arguments from it. Each command sees what the commands before it wrote.
    """

    label: str
    size: int
    usage: BufferUsage
    stream: bool = False  # each write starts at 0 and leaves the rest undefined, so a driver may orphan the memory


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Texture:
    """An image in device memory. Its contents are undefined until written, but binding it is valid from the start."""

    label: str
    size: Size
    format: Format
    usage: TextureUsage = TextureUsage.SAMPLED
    kind: TextureKind = "2d"
    layers: int = 1  # a cube has 6: +X, -X, +Y, -Y, +Z, -Z, filtered across their seams
    mips: int = 1
    samples: int = 1  # above 1, the texture can only be drawn to and resolved, but see `reads_samples`

    def mip_size(self, mip: int) -> Size:
        return max(self.size[0] >> mip, 1), max(self.size[1] >> mip, 1)

    @property
    def byte_size(self) -> int:
        texels = sum(width * height for width, height in map(self.mip_size, range(self.mips)))
        return texels * self.layers * self.samples * self.format.texel_size


class StructureInstances(NamedTuple):
    """What a top-level acceleration structure holds. The arrays have a row for each instance."""

    meshes: tuple["AccelerationStructure", ...]  # each once. When one is freed, the top-level one cannot be bound again
    chosen: Ints  # a place among those
    transforms: F32  # (N, 3, 4), invertible
    numbers: Ints  # of 24 bits, which a shader reads as the custom index


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class AccelerationStructure:
    """A device's own hierarchy, over either boxes or instances of those. It needs `Capabilities.ray_queries`.

    It is built when it is created, and never changes. One over instances can be bound for a fragment shader.
    """

    label: str
    boxes: F32 | None = None  # (N, 2, 3) lowest and highest corners
    instances: StructureInstances | None = None


class Sampler(NamedTuple):
    """The filtering and wrapping with which a texture is sampled."""

    mag_filter: Filter = "linear"
    min_filter: Filter = "linear"
    mip_filter: Filter | None = "linear"  # None reads mip level 0 alone
    wrap_u: Wrap = "repeat"
    wrap_v: Wrap = "repeat"  # and across the layers of a 3D texture
    anisotropy: int = 1  # lowered to what the device has
    compare: Compare | None = None  # for shadow samplers: the reference is on the left


NEAREST_CLAMP = Sampler("nearest", "nearest", None, "clamp", "clamp")
LINEAR_CLAMP = Sampler("linear", "linear", "linear", "clamp", "clamp")


class Sampled(NamedTuple):
    """A combined texture and sampler, as a member of a bind group.

    It counts against `Capabilities.max_texture_units` in each stage that may read it. For this, a compute shader is a
    fragment shader.
    """

    texture: Texture
    sampler: Sampler
    stage: Literal["all", "vertex", "fragment"] = "all"

    @property
    def kind(self) -> BindingKind:
        """The kind of binding that it fills."""
        return TEXTURE_BINDINGS[self.stage]


TEXTURE_BINDINGS: dict[str, BindingKind] = {
    "all": "texture",
    "vertex": "vertex_texture",
    "fragment": "fragment_texture",
}


Bound = Buffer | Sampled | Texture | AccelerationStructure

# What a shader reads, in the order of a `BindLayout`; a bare texture is a storage image. A group is a value:
# drivers cache what they build for it, until one of its members is freed.
BindGroup = tuple[Bound, ...]


def binding_kind(member: Bound) -> BindingKind:
    if isinstance(member, Sampled):
        return member.kind
    if isinstance(member, Buffer):
        return "storage" if member.usage == "storage" else "uniforms"
    return "image" if isinstance(member, Texture) else "structure"
