"""Textures, their samplers and their images. Images are decoded once, on threads, while the meshes are read."""

import os
import struct
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ....core.arrays import Array
from ....core.errors import AssetError
from ....core.extras import import_extra
from ....servers.rendering.device.resources import Filter, Sampler, Wrap
from ....servers.rendering.storage.geometry import MAX_UV_SETS
from ...images import decode_texture, image_size
from ...images.limits import check_size
from ...model import Image, ImageMap
from .buffers import Buffers, read_uri
from .entry import Entry

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

_KTX2_SIZE = struct.Struct("<20xII")
MAGNIFY: dict[int, Filter] = {9728: "nearest", 9729: "linear"}
MINIFY: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
WRAPS: dict[int, Wrap] = {10497: "repeat", 33648: "mirror", 33071: "clamp"}
_MOST_THREADS = 8
_FARTHEST = 1e9  # of a UV transform's numbers, so that shaders stay finite


class Textures:
    """A file's textures as maps. Use it in a `with`, which ends the decoding threads."""

    def __init__(self, root: Entry, buffers: Buffers) -> None:
        self._textures = root.children("textures")
        self._samplers = root.children("samplers")
        self._images = root.children("images")
        self._buffers = buffers
        self._must_transcode = "KHR_texture_basisu" in root.texts("extensionsRequired")
        self._decoded: dict[object, Image] = {}
        self._files: dict[object, bytes] = {}
        self._pool: ThreadPoolExecutor | None = None
        self._decoding: dict[object, Future[Array]] = {}

    def __enter__(self) -> Self:
        for image, data in self._read_within_limit().items():
            self._files[self._origin(image)], self._pool = data, self._pool or _decoding_threads()
            with suppress(RuntimeError):  # no thread is to be had, so `_pixels` does the work
                self._decoding[self._origin(image)] = self._pool.submit(_decode, data, image.name or image.place)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, info: Entry) -> ImageMap | None:
        """What a material's texture slot describes."""
        texture = info.one_of("index", self._textures)
        transform = info.extension("KHR_texture_transform") or Entry(info.source, info.place, {})
        uv_set = transform.integer("texCoord", info.integer("texCoord", 0))
        if uv_set >= MAX_UV_SETS:
            info.warn(f"it is left out, since it reads UV set {uv_set} and the limit is {MAX_UV_SETS} sets")
            return None
        numbers = (
            *transform.numbers("offset", (0, 0)),
            transform.number("rotation", 0),
            *transform.numbers("scale", (1, 1)),
        )
        u, v, rotation, width, height = np.clip(numbers, -_FARTHEST, _FARTHEST).tolist()
        return ImageMap(self._image(texture), uv_set, self._sampler(texture), (u, v), rotation, (width, height))

    def _sampler(self, texture: Entry) -> Sampler:
        if "sampler" not in texture:
            return Sampler()
        sampler = texture.one_of("sampler", self._samplers)
        minify, mips = sampler.choice("minFilter", MINIFY, 9987)
        wrap_u, wrap_v = sampler.choice("wrapS", WRAPS, 10497), sampler.choice("wrapT", WRAPS, 10497)
        return Sampler(sampler.choice("magFilter", MAGNIFY, 9729), minify, mips, wrap_u, wrap_v)

    def _image(self, texture: Entry) -> Image:
        entry = self._choose_image(texture)
        if (origin := self._origin(entry)) not in self._decoded:
            name = entry.name or entry.place
            if "bufferView" in entry:
                self._buffers.view(entry)  # a fault here is the file's own, and no missing texture
            image = entry.source.image(name, entry.place, lambda: self._pixels(entry, name))
            self._decoded[origin] = image if image.pixels is None else replace(image, file=self._files.get(origin))
        return self._decoded[origin]

    def _pixels(self, image: Entry, name: str) -> Array:
        begun = self._decoding.pop(self._origin(image), None)
        return begun.result() if begun else _decode(self._bytes(image), name)

    def _choose_image(self, texture: Entry) -> Entry:
        # KTX2 is transcoded to plain pixels, so an ordinary image beside it is as small and less lossy.
        basis = texture.extension("KHR_texture_basisu") if self._must_transcode or "source" not in texture else None
        user = texture.extension("EXT_texture_webp") or basis or texture
        return user.one_of("source", self._images) if "source" in user else texture

    def _origin(self, image: Entry) -> object:
        """What images with the same bytes have in common."""
        if "bufferView" in image:
            return image.one_of("bufferView", self._buffers.views)
        return image.text("uri", "") or image

    def _bytes(self, image: Entry) -> bytes:
        if "bufferView" in image:
            return bytes(self._buffers.view(image))
        if "uri" in image:
            return read_uri(image)
        raise AssetError("It names no image in a format that Vitrail reads. Export it with PNG or JPEG textures.")

    def _read_within_limit(self) -> dict[Entry, bytes]:
        """Sizes are summed from the headers alone, since decoding up to the limit would take a minute."""
        total, sound = 0, {}
        images = dict.fromkeys(map(self._choose_image, self._textures))
        for image in {self._origin(image): image for image in images}.values():
            with suppress(AssetError):  # it is reported if a material uses the image
                data = self._bytes(image)
                width, height = _KTX2_SIZE.unpack_from(data) if _is_ktx2(data) else image_size(data, image.place)
                check_size(width, height, image.place)
                total += max(4 * width * height, len(data))
                if not _is_ktx2(data):  # its library promises nothing about threads
                    sound[image] = data
            image.source.require_room(total, image.place)
        return sound


def _is_ktx2(data: bytes) -> bool:
    return data.startswith(b"\xabKTX 20\xbb") and len(data) >= _KTX2_SIZE.size


def _decoding_threads() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "vitrail-decoder")


def _decode(data: bytes, name: str) -> Array:
    return _transcode(data, name) if _is_ktx2(data) else decode_texture(data, name)


def _transcode(data: bytes, name: str) -> Array:
    library = import_extra("opengl_basisu", extra="ktx2", purpose=f"Reading the KTX2 image {name!r}", error=AssetError)
    width, height = _KTX2_SIZE.unpack_from(data)
    check_size(width, height, name)
    try:
        return library.Texture(data).transcode("rgba8").data
    except (ValueError, IndexError) as error:
        raise AssetError(
            f"Cannot decode the KTX2 image {name!r}: {error}. Encode it again as ETC1S or UASTC."
        ) from error
