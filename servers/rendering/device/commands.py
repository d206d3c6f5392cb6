"""Commands: a frame is a list of these.

An array or a list in a command belongs to the command: its maker leaves it alone from then on, since the render thread
may read it later. An array to upload is C-contiguous.

A command may be submitted again. If the same `RenderPass` objects follow each other as they did before, the drivers
replay their earlier translation, at no cost in Python per draw. Writes to the passes' resources still take effect.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ....core.arrays import Array
from ....core.dataclass import dataclass
from .pipeline import ComputePipeline, Pipeline
from .resources import BindGroup, Buffer, Rect, Texture

INDIRECT_SIZE = 20  # bytes
MAX_INDIRECT_VERTICES = 1 << 24  # of all its instances; a driver cannot cut such a draw to keep a GPU's watchdog calm


class WriteBuffer(NamedTuple):
    """Upload bytes to a buffer, at a byte offset."""

    buffer: Buffer
    data: Array
    offset: int = 0


class WriteTexture(NamedTuple):
    """Upload texels to a rectangle of one layer and mip level."""

    texture: Texture
    data: Array  # (height, width, channels) of the format's `texel`
    origin: tuple[int, int] = (0, 0)
    layer: int = 0
    mip: int = 0


class GenerateMipmaps(NamedTuple):
    """Fill each mip level of a filterable 2D texture or array from the one above, in linear light."""

    texture: Texture


class Indices(NamedTuple):
    """An index buffer binding. The largest value of the type never occurs: on OpenGL ES it is primitive restart."""

    buffer: Buffer
    offset: int  # bytes
    item_size: int  # 2 or 4


class IndirectArguments(NamedTuple):
    """Records of `INDIRECT_SIZE` in a storage buffer, each for one draw."""

    buffer: Buffer
    offset: int  # bytes, a multiple of 4
    draws: int = 1  # up to `Capabilities.multi_draws`


class Draw(NamedTuple):
    """One draw call, with all that is bound for it.

    An indirect one needs `Capabilities.indirect_draws`, and reads 32-bit words: `count`, the number of instances, the
    offset of `indices` in indices if it has them, 0, and the first instance. Its own `count` and `instances` then only
    estimate its work.
    """

    pipeline: Pipeline
    groups: tuple[BindGroup, ...]
    count: int  # of indices, or else of vertices  # pyright: ignore[reportIncompatibleMethodOverride]
    vertices: tuple[tuple[Buffer, int], ...] = ()  # a buffer and a byte offset for each vertex layout
    indices: Indices | None = None
    instances: int = 1
    first_instance: int = 0  # moves the per-instance attributes; shaders cannot see it
    viewport: Rect | None = None  # None: the whole target
    scissor: Rect | None = None  # lies within the target
    first_vertex: int = 0  # of a draw without indices; `VERTEX_ID` starts there
    indirect: IndirectArguments | None = None


class Attachment(NamedTuple):
    """A render target, with its load and store operations: mip level 0 of one layer of a texture."""

    texture: Texture
    clear: tuple[float, ...] | None = None  # four values, or one for depth; None loads what is there
    layer: int = 0
    resolve: Texture | None = None  # receives the mean of a colour target's samples, and has its format
    keep: bool = True  # False: nothing reads this attachment after the pass


class RenderPass(NamedTuple):
    """Draws into one set of attachments, none of which they may sample."""

    label: str
    colors: tuple[Attachment, ...]
    depth: Attachment | None
    draws: Sequence[Draw]


class Dispatch(NamedTuple):
    """Run a compute shader."""

    pipeline: ComputePipeline
    groups: tuple[BindGroup, ...]
    workgroups: tuple[int, int, int]


@dataclass(frozen=True, slots=True, eq=False)
class ReadTexture:
    """Start a read-back of a 2D texture's mip level 0. `RenderingDevice.finish_read` must follow the submission.

    `into` takes the (height, width, channels) values of the format's `texel` in that order, whatever its own shape and
    strides. So a transposed view of a stack of pictures takes the tiles of an atlas apart. It is written at any time
    between the submission and the end of `finish_read`.
    """

    texture: Texture
    into: Array
    rect: Rect | None = None  # None: the whole texture

    @property
    def area(self) -> Rect:
        return self.rect or (0, 0, *self.texture.size)


class Present(NamedTuple):
    """Show an RGBA8 texture, whose values are already encoded, stretched over a configured window."""

    texture: Texture
    window_id: int


Command = WriteBuffer | WriteTexture | GenerateMipmaps | RenderPass | Dispatch | ReadTexture | Present
