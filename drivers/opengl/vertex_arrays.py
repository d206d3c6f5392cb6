"""Vertex array objects, one for each set of buffers that is drawn from.

Offsets are no part of that set: they change from draw to draw, and the attribute pointers follow them. That also
stands in for a base instance, which neither OpenGL 3.3 nor OpenGL ES 3.0 has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ...servers.rendering.device.pipeline import VertexAttribute, VertexLayout
from ...servers.rendering.device.resources import Buffer
from . import enums as GL
from .api import Functions, generate
from .containers import ContainerCache
from .conversions import ATTRIBUTE_FORMATS
from .resources import Buffers

Vertices = tuple[tuple[Buffer, int], ...]


@dataclass(slots=True)
class _Stream:
    """The attributes that come from one buffer."""

    buffer: int
    instance_stride: int  # 0 if they are per vertex
    pointers: list[tuple[Callable[[int], None], int]]  # a call that lacks only the offset, and the attribute's own
    offset: int = -1  # where they point now


class VertexArray(NamedTuple):
    name: int
    streams: list[_Stream]

    def point(self, gl: Functions, vertices: Vertices, first_instance: int) -> None:
        """Move the attributes of this array, which is bound, unless they are in place."""
        for index, stream in enumerate(self.streams):
            offset = vertices[index][1] + first_instance * stream.instance_stride
            if offset != stream.offset:
                stream.offset = offset
                gl.BindBuffer(GL.ARRAY_BUFFER, stream.buffer)
                for pointer, within in stream.pointers:
                    pointer(offset + within)


class VertexArrays:
    def __init__(self, gl: Functions, buffers: Buffers) -> None:
        self._gl = gl
        self._buffers = buffers
        self.cache = ContainerCache[VertexArray](lambda array: gl.DeleteVertexArrays(1, [array.name]))

    def bind(self, layouts: tuple[VertexLayout, ...], vertices: Vertices, indices: Buffer | None) -> VertexArray:
        buffers = [buffer for buffer, _ in vertices]
        key = (layouts, indices, *buffers)
        if array := self.cache.get(key):
            self._gl.BindVertexArray(array.name)
            return array

        name = generate(self._gl.GenVertexArrays)
        self._gl.BindVertexArray(name)
        array = VertexArray(name, [self._stream(*pair) for pair in zip(layouts, buffers, strict=True)])
        if indices:
            self._gl.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, self._buffers.names[indices])
            buffers.append(indices)
        self.cache.add(key, array, buffers)
        return array

    def _stream(self, layout: VertexLayout, buffer: Buffer) -> _Stream:
        for attribute in layout.attributes:
            self._gl.EnableVertexAttribArray(attribute.location)
            self._gl.VertexAttribDivisor(attribute.location, layout.per_instance)
        pointers = [(self._pointer(attribute, layout.stride), attribute.offset) for attribute in layout.attributes]
        return _Stream(self._buffers.names[buffer], layout.stride if layout.per_instance else 0, pointers)

    def _pointer(self, attribute: VertexAttribute, stride: int) -> Callable[[int], None]:
        components, scalar, integer = ATTRIBUTE_FORMATS[attribute.format]
        if integer:
            return partial(self._gl.VertexAttribIPointer, attribute.location, components, scalar, stride)
        return partial(self._gl.VertexAttribPointer, attribute.location, components, scalar, scalar != GL.FLOAT, stride)
