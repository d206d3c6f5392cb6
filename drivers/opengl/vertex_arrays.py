"""Vertex array objects, one for each set of buffers that is drawn from.

Offsets are no part of that set: they change from draw to draw, and the attributes are moved to follow them. That
also stands in for a base instance, which neither OpenGL 3.3 nor OpenGL ES 3.0 has.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...core.dataclass import dataclass
from ...servers.rendering.device.pipeline import VertexLayout
from ...servers.rendering.device.resources import Buffer
from . import enums as GL
from .api import Functions, generate
from .calls import Emit
from .containers import ContainerCache
from .conversions import ATTRIBUTE_FORMATS
from .resources import Buffers

Vertices = tuple[tuple[Buffer, int], ...]
_Move = Callable[[int, Emit], object]


@dataclass(slots=True)
class _Stream:
    """The attributes that come from one buffer."""

    buffer: Buffer
    move: _Move  # points them at an offset
    instance_stride: int  # 0 if they are per vertex
    offset: int = -1


class VertexArray(NamedTuple):
    name: int
    streams: list[_Stream]

    def point(self, vertices: Vertices, first_instance: int, emit: Emit) -> bool:
        """Move the attributes of this array, which is bound, or return False if it is for other buffers."""
        for slot, stream in enumerate(self.streams):
            buffer, offset = vertices[slot]
            if buffer is not stream.buffer:
                return False
            offset += first_instance * stream.instance_stride
            if offset != stream.offset:
                stream.offset = offset
                stream.move(offset, emit)
        return True

    def forget_offsets(self) -> None:
        for stream in self.streams:
            stream.offset = -1


class VertexArrays:
    """With `bindings`, one call moves a whole stream. Without, it takes one for each attribute."""

    def __init__(self, gl: Functions, buffers: Buffers, *, bindings: bool) -> None:
        self._gl = gl
        self._buffers = buffers
        self._describe = self._describe_binding if bindings else self._describe_pointers
        self.cache = ContainerCache[VertexArray](lambda array: gl.DeleteVertexArrays(1, [array.name]))

    def get(self, layouts: tuple[VertexLayout, ...], vertices: Vertices, indices: Buffer | None) -> VertexArray:
        buffers = [buffer for buffer, _ in vertices]
        key = (layouts, indices, *buffers)
        if array := self.cache.get(key):
            return array

        name = generate(self._gl.GenVertexArrays)
        self._gl.BindVertexArray(name)
        array = VertexArray(name, [self._stream(slot, layouts[slot], buffer) for slot, buffer in enumerate(buffers)])
        if indices:
            self._gl.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, self._buffers.names[indices])
            buffers.append(indices)
        self.cache.add(key, array, buffers)
        return array

    def _stream(self, slot: int, layout: VertexLayout, buffer: Buffer) -> _Stream:
        for attribute in layout.attributes:
            self._gl.EnableVertexAttribArray(attribute.location)
        move = self._describe(slot, layout, self._buffers.names[buffer])
        return _Stream(buffer, move, layout.stride if layout.per_instance else 0)

    def _describe_binding(self, slot: int, layout: VertexLayout, buffer: int) -> _Move:
        gl = self._gl
        for location, format, offset in layout.attributes:
            components, scalar, integer = ATTRIBUTE_FORMATS[format]
            if integer:
                gl.VertexAttribIFormat(location, components, scalar, offset)
            else:
                gl.VertexAttribFormat(location, components, scalar, False, offset)
            gl.VertexAttribBinding(location, slot)
        gl.VertexBindingDivisor(slot, layout.per_instance)
        bind, stride = gl.BindVertexBuffer, layout.stride
        return lambda offset, emit: emit(bind, slot, buffer, offset, stride)

    def _describe_pointers(self, _slot: int, layout: VertexLayout, buffer: int) -> _Move:
        gl = self._gl
        pointers: list[tuple[Callable[[int], None], int]] = []  # a call that lacks only its offset
        for location, format, within in layout.attributes:
            components, scalar, integer = ATTRIBUTE_FORMATS[format]
            if integer:
                point = partial(gl.VertexAttribIPointer, location, components, scalar, layout.stride)
            else:
                point = partial(gl.VertexAttribPointer, location, components, scalar, False, layout.stride)
            pointers.append((point, within))
            gl.VertexAttribDivisor(location, layout.per_instance)

        def move(offset: int, emit: Emit) -> None:
            emit(gl.BindBuffer, GL.ARRAY_BUFFER, buffer)
            for point, within in pointers:
                emit(point, offset + within)

        return move
