"""Images, and the device textures made of them."""

import functools

import numpy as np

from ....core.arrays import U8, Array, Ints
from ....core.checks import as_array, as_floats, as_size
from ....core.color import linear_to_srgb, srgb_to_linear
from ....core.errors import UsageError
from ....core.rid import Kind
from ..device.commands import GenerateMipmaps, WriteTexture
from ..device.queue import CommandQueue
from ..device.resources import Format, Size, Texture, TextureKind
from .sources import MaterialSources

HALF_MAX = 65504.0
MAX_SLICES = 256  # of an array, and along each side of a volume; every device has so many
MAGENTA = np.array([[(255, 0, 255, 255)]], np.uint8)


def as_rgba(image: object, limit: int) -> Array:
    """An (H, W, 4) array of uint8, uint16 or float32, which the caller can no longer change."""
    pixels = as_array(image, "image")
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise UsageError(f"image has shape {pixels.shape}. Pass (height, width), or that with 1 to 4 channels.")
    as_size(pixels.shape[1::-1], limit, "The image's size")
    if pixels.dtype.kind == "f":
        pixels, opaque = as_floats(pixels, (None, None, None), "image"), 1
    elif pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        opaque = 256**pixels.itemsize - 1
    else:
        raise UsageError(f"image holds {pixels.dtype}. Convert it to uint8, uint16 or floats.")
    channels = pixels.shape[2]
    if channels == 4:
        return pixels.astype(pixels.dtype.type, order="C", copy=not isinstance(pixels.base, bytes))
    rgba = np.empty((*pixels.shape[:2], 4), pixels.dtype.type)
    for channel in range(3):
        rgba[..., channel] = pixels[..., channel if channels == 3 else 0]
    rgba[..., 3] = pixels[..., 1] if channels == 2 else opaque
    return rgba


class Image:
    """A material's slot decides the colour space, so the pixels are kept, and reach the device when first drawn."""

    viewport = 0  # the RID of the viewport whose picture stands in for the pixels

    def __init__(self, label: str, pixels: Array) -> None:
        self.label = label
        self.pixels = pixels
        self._textures: dict[tuple[bool, TextureKind, bool], Texture] = {}  # by the arguments of `texture`

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    def unfit_as(self, kind: TextureKind) -> str:
        """What it would have to be like, if anything. Layers are squares; of a cube, one may stand for all six."""
        side = min(self.pixels.shape[:2])
        count, rest = divmod(max(self.pixels.shape[:2]), side)
        if kind == "cube":
            return "six square faces" if rest or count not in (1, 6) else ""
        if kind == "2d" or (not rest and max(count, side * (kind == "3d")) <= MAX_SLICES):
            return ""
        return f"up to {MAX_SLICES} squares" + f" of up to {MAX_SLICES} texels a side" * (kind == "3d")

    def texture(
        self, queue: CommandQueue, srgb: bool, kind: TextureKind = "2d", premultiplied: bool = False
    ) -> Texture:
        srgb = srgb and self.pixels.dtype.kind == "u"
        if (srgb, kind, premultiplied) not in self._textures:
            height, width = self.pixels.shape[:2]
            format = Format.RGBA16F if self.pixels.itemsize > 1 else Format.RGBA8_SRGB if srgb else Format.RGBA8
            size = (width, height) if kind == "2d" else (min(width, height),) * 2
            layers = 6 if kind == "cube" else max(width, height) // max(size)
            mips = max(size).bit_length() if kind in ("2d", "array") else 1
            texture = Texture(label=self.label, size=size, format=format, kind=kind, layers=layers, mips=mips)
            self._textures[srgb, kind, premultiplied] = queue.create(texture)
            self._upload(queue, srgb, kind, premultiplied)
        return self._textures[srgb, kind, premultiplied]

    def update(self, queue: CommandQueue, pixels: Array) -> bool:
        """Take new pixels, and tell whether they fitted the textures that are there."""
        fits = (pixels.shape, pixels.dtype) == (self.pixels.shape, self.pixels.dtype)
        self.pixels = pixels
        if not fits:
            self.release(queue)
        for srgb, kind, premultiplied in self._textures:
            self._upload(queue, srgb, kind, premultiplied)
        return fits

    def release(self, queue: CommandQueue) -> None:
        while self._textures:
            queue.free(self._textures.popitem()[1])

    def _upload(self, queue: CommandQueue, srgb: bool, kind: TextureKind, premultiplied: bool) -> None:
        texture, texels = self._textures[srgb, kind, premultiplied], self.pixels
        if texels.dtype == np.uint16:
            levels = np.linspace(0, 1, 1 << 16)
            codes = np.asarray(texels, np.uint16)
            texels = levels.astype(np.float16)[codes]
            if srgb:
                texels[..., :3] = srgb_to_linear(levels).astype(np.float16)[codes[..., :3]]
        elif texels.dtype == np.float32:
            texels = np.clip(texels, -HALF_MAX, HALF_MAX).astype(np.float16)
        if premultiplied:
            texels = _premultiplied(texels, srgb)
        width, height = texture.size
        for layer in range(texture.layers):
            top, left = layer * height % texels.shape[0], layer * width % texels.shape[1]
            face = np.ascontiguousarray(texels[top : top + height, left : left + width])
            queue.upload(WriteTexture(texture, face, layer=layer))
        if texture.mips > 1:
            queue.add(GenerateMipmaps(texture))


def _premultiplied(texels: np.ndarray, srgb: bool) -> Array:
    """So that the colour of hidden texels, which is often black, reaches neither their neighbours nor the mipmaps."""
    is_bytes = texels.dtype == np.uint8
    faint = texels[..., 3] < (255 if is_bytes else 1)
    if not faint.any():
        return texels
    texels = texels.copy()
    some = texels[faint]
    some[:, :3] = _products(srgb)[some[:, 3:], some[:, :3]] if is_bytes else some[:, :3] * np.maximum(some[:, 3:], 0)
    texels[faint] = some
    return texels


@functools.cache
def _products(srgb: bool) -> U8:
    """Of each 8-bit alpha and each 8-bit colour."""
    levels = np.linspace(0, 1, 256)
    products = linear_to_srgb(levels[:, None] * srgb_to_linear(levels)) if srgb else levels[:, None] * levels
    return (255 * products + 0.5).astype(np.uint8)


class Textures(MaterialSources[Image]):
    """The table of textures."""

    def __init__(self, queue: CommandQueue) -> None:
        super().__init__(Kind.TEXTURE)
        self._queue = queue
        self.updated: dict[int, bool] = {}  # RIDs since the materials' last refresh, and whether each was replaced

    def note(self, rid: int, *, replaced: bool) -> None:
        if rid in self.users:
            self.updated[rid] = replaced or self.updated.get(rid, False)

    def free(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.by_row[row].release(self._queue)
        super().free(rows)
