"""Buffers, textures and samplers."""

from ...servers.rendering.device.commands import WriteBuffer, WriteTexture
from ...servers.rendering.device.resources import Buffer, Format, Sampler, Texture
from . import enums as GL
from .api import Functions, ffi, generate
from .conversions import COMPARES, FILTERABLE, FILTERS, FORMATS, TEXTURE_TARGETS, WRAPS


def image_target(texture: Texture, layer: int) -> int:
    """The target that names one image of a 2D texture or a cube."""
    return GL.TEXTURE_CUBE_MAP_POSITIVE_X + layer if texture.kind == "cube" else GL.TEXTURE_2D


class Buffers:
    """They are filled through the copy target, which no draw and no vertex array depends on."""

    def __init__(self, gl: Functions) -> None:
        self._gl = gl
        self.names: dict[Buffer, int] = {}

    def create(self, buffer: Buffer) -> None:
        self.names[buffer] = generate(self._gl.GenBuffers)
        self._gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.names[buffer])
        self._allocate(buffer)

    def write(self, command: WriteBuffer) -> None:
        buffer, data, offset = command
        self._gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.names[buffer])
        if buffer.stream:
            self._allocate(buffer)  # draws in flight keep the old memory, so nothing waits for them
        self._gl.BufferSubData(GL.COPY_WRITE_BUFFER, offset, data.nbytes, ffi.from_buffer(data))

    def free(self, buffer: Buffer) -> None:
        self._gl.DeleteBuffers(1, [self.names.pop(buffer, 0)])

    def _allocate(self, buffer: Buffer) -> None:
        size = -(-buffer.size // 16) * 16  # a uniform block's size is rounded up likewise, and must be covered
        changes_often = buffer.stream or buffer.usage == "uniform"
        self._gl.BufferData(GL.COPY_WRITE_BUFFER, size, ffi.NULL, GL.STREAM_DRAW if changes_often else GL.STATIC_DRAW)


class Textures:
    """A multisampled texture is a renderbuffer, the only kind that OpenGL ES 3.0 has."""

    def __init__(self, gl: Functions) -> None:
        self._gl = gl
        self.names: dict[Texture, int] = {}

    def create(self, texture: Texture) -> None:
        gl = self._gl
        internal, channels, scalar = FORMATS[texture.format]
        if texture.samples > 1:
            self.names[texture] = generate(gl.GenRenderbuffers)
            gl.BindRenderbuffer(GL.RENDERBUFFER, self.names[texture])
            gl.RenderbufferStorageMultisample(GL.RENDERBUFFER, texture.samples, internal, *texture.size)
            return

        self.names[texture] = generate(gl.GenTextures)
        target = self._bind(texture)
        # With these, the texture is complete however few levels it has, and whether or not it can be filtered.
        gl.TexParameteri(target, GL.TEXTURE_MAX_LEVEL, texture.mips - 1)
        gl.TexParameteri(target, GL.TEXTURE_MIN_FILTER, GL.NEAREST_MIPMAP_NEAREST if texture.mips > 1 else GL.NEAREST)
        gl.TexParameteri(target, GL.TEXTURE_MAG_FILTER, GL.NEAREST)
        for mip in range(texture.mips):
            size = texture.mip_size(mip)
            if texture.kind in ("array", "3d"):
                gl.TexImage3D(target, mip, internal, *size, texture.layers, 0, channels, scalar, ffi.NULL)
            else:
                for layer in range(texture.layers):
                    gl.TexImage2D(image_target(texture, layer), mip, internal, *size, 0, channels, scalar, ffi.NULL)

    def write(self, command: WriteTexture) -> None:
        texture, data, origin, layer, mip = command
        _, channels, scalar = FORMATS[texture.format]
        height, width = data.shape[:2]
        target, texels = self._bind(texture), ffi.from_buffer(data)
        if texture.kind in ("array", "3d"):
            self._gl.TexSubImage3D(target, mip, *origin, layer, width, height, 1, channels, scalar, texels)
        else:
            self._gl.TexSubImage2D(image_target(texture, layer), mip, *origin, width, height, channels, scalar, texels)

    def generate_mipmaps(self, texture: Texture) -> None:
        self._gl.GenerateMipmap(self._bind(texture))

    def free(self, texture: Texture) -> None:
        delete = self._gl.DeleteRenderbuffers if texture.samples > 1 else self._gl.DeleteTextures
        delete(1, [self.names.pop(texture, 0)])

    def _bind(self, texture: Texture) -> int:
        target = TEXTURE_TARGETS[texture.kind]
        self._gl.BindTexture(target, self.names[texture])
        return target


class Samplers(dict[tuple[Sampler, Format], int]):
    """Sampler objects, made when they are first looked up."""

    def __init__(self, gl: Functions, max_anisotropy: int) -> None:
        self._gl = gl
        self._max_anisotropy = max_anisotropy

    def __missing__(self, key: tuple[Sampler, Format]) -> int:
        sampler, format = key
        if format not in FILTERABLE and not sampler.compare:
            # Any filter would make the texture incomplete, and then even `texelFetch` reads black.
            mip_filter = "nearest" if sampler.mip_filter else None
            sampler = Sampler("nearest", "nearest", mip_filter, sampler.wrap_u, sampler.wrap_v)
        parameters = {
            GL.TEXTURE_MAG_FILTER: FILTERS[sampler.mag_filter, None],
            GL.TEXTURE_MIN_FILTER: FILTERS[sampler.min_filter, sampler.mip_filter],
            GL.TEXTURE_WRAP_S: WRAPS[sampler.wrap_u],
            GL.TEXTURE_WRAP_T: WRAPS[sampler.wrap_v],
            GL.TEXTURE_WRAP_R: WRAPS[sampler.wrap_v],
        }
        if sampler.compare:
            parameters[GL.TEXTURE_COMPARE_MODE] = GL.COMPARE_REF_TO_TEXTURE
            parameters[GL.TEXTURE_COMPARE_FUNC] = COMPARES[sampler.compare]
        if (anisotropy := min(sampler.anisotropy, self._max_anisotropy)) > 1:
            parameters[GL.TEXTURE_MAX_ANISOTROPY] = anisotropy
        name = self[key] = generate(self._gl.GenSamplers)
        for parameter, value in parameters.items():
            self._gl.SamplerParameteri(name, parameter, value)
        return name

    def close(self) -> None:
        self._gl.DeleteSamplers(len(self), list(self.values()))
        self.clear()
