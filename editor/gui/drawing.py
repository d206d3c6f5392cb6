"""Dear ImGui's triangles and textures, handed to the 2D canvas."""

import ctypes
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.errors import UsageError
from ...core.rid import RID
from ...servers.rendering.api.painter import Painter
from ...servers.rendering.server import RenderingServer
from .library import imgui

_VERTEX = np.dtype([("point", np.float32, 2), ("uv", np.float32, 2), ("color", np.uint8, 4)])
_INDEX = np.dtype(f"u{imgui.INDEX_SIZE}")


class _Command(NamedTuple):
    clip: tuple[float, float, float, float]
    texture: RID
    indices: slice


class _Triangles(NamedTuple):
    """A copy of one window's draw list. Equal ones draw the same."""

    vertices: bytes
    indices: bytes
    commands: list[_Command]


def vertices_of(source: imgui.ImDrawList) -> NDArray[np.void]:
    """Dear ImGui's own memory, which lasts until the list next grows."""
    memory = ctypes.c_byte * (source.vtx_buffer.size() * _VERTEX.itemsize)
    return np.asarray(memory.from_address(source.vtx_buffer.data_address())).view(_VERTEX)


class Drawing:
    """The last frame that Dear ImGui made."""

    def __init__(self, server: RenderingServer) -> None:
        self._server, self._painter = server, Painter(server)
        self._lists: list[_Triangles] = []
        self._rids: dict[int, RID] = {}

    def texture_id(self, rid: RID) -> int:
        """An id has 31 bits, which hold a RID's kind and row."""
        self._rids[rid % 2**31] = rid
        return rid % 2**31

    def take(self, data: imgui.ImDrawData) -> bool:
        """Copy a frame, and tell whether it differs from the one before."""
        for texture in imgui.get_platform_io().textures:
            self._update(texture)
        before, self._lists = self._lists, [self._copy(each) for each in data.cmd_lists]
        return self._lists != before

    def paint(self, window_id: int) -> None:
        with self._painter.begin(window_id, stretch=False):
            for each in self._lists:
                vertices = np.frombuffer(each.vertices, _VERTEX)
                points, uvs, colors = vertices["point"], vertices["uv"], vertices["color"]
                indices = np.frombuffer(each.indices, _INDEX)
                for clip, texture, span in each.commands:
                    with self._painter.push_clip(clip):
                        self._painter.draw_triangles(points, indices[span], colors=colors, uvs=uvs, texture=texture)

    def free(self) -> None:
        for texture in imgui.get_platform_io().textures:
            self._destroy(texture)

    def _copy(self, source: imgui.ImDrawList) -> _Triangles:
        commands = []
        for command in source.cmd_buffer:
            left, top, right, bottom = map(int, command.clip_rect)
            if command.elem_count and right > left and bottom > top:
                if (texture := self._rids.get(command.get_tex_id())) is None:
                    raise UsageError("Dear ImGui was given an unknown texture. Get one from ImGuiLayer.texture(rid).")
                span = slice(command.idx_offset, command.idx_offset + command.elem_count)
                commands.append(_Command((left, top, right - left, bottom - top), texture, span))
        return _Triangles(
            vertices_of(source).tobytes(),
            ctypes.string_at(source.idx_buffer.data_address(), source.idx_buffer.size() * _INDEX.itemsize),
            commands,
        )

    def _update(self, texture: imgui.ImTextureData) -> None:
        """The font atlas grows as glyphs are first used."""
        status = imgui.ImTextureStatus
        if texture.status == status.want_destroy:
            self._destroy(texture)
        elif texture.status in (status.want_create, status.want_updates):
            pixels = texture.get_pixels_array().reshape(texture.height, texture.width, 4)
            if texture.status == status.want_create:
                texture.set_tex_id(self.texture_id(self._server.texture_2d_create(pixels, label="font atlas")))
            else:
                self._server.texture_2d_update(self._rids[texture.get_tex_id()], pixels)
            texture.set_status(status.ok)

    def _destroy(self, texture: imgui.ImTextureData) -> None:
        if texture.get_tex_id():
            self._server.free_rid(self._rids.pop(texture.get_tex_id()))
        texture.set_tex_id(0)
        texture.set_status(imgui.ImTextureStatus.destroyed)
