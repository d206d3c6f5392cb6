"""A frame, and the two files that it can be sent as."""

import asyncio
import os
import tempfile
import time

import numpy as np
from PIL import Image

from ...core.arrays import U8

_JPEG_QUALITY = 80
_SHORTEST_REST, _LONGEST_REST = 0.1, 1.0  # seconds


class Picture:
    """Each encoding is made when a viewer first wants it, on a worker thread, and serves all viewers."""

    def __init__(self, image: U8, frame_time: float) -> None:
        self._image = np.ascontiguousarray(image)
        # Two frames have to pass as well, or each frame of a slow animation would count as its end.
        self._rests_at = time.monotonic() + min(_SHORTEST_REST + 2 * frame_time, _LONGEST_REST)
        self._files: dict[bool, asyncio.Future[bytes]] = {}

    def equals(self, image: U8) -> bool:
        ours, theirs = self._image.view(np.uint32), image.view(np.uint32)
        return np.array_equal(ours[::16], theirs[::16]) and np.array_equal(ours, theirs)  # motion fails the first

    def seconds_until_rest(self) -> float:
        return max(self._rests_at - time.monotonic(), 0)

    async def encoded(self, *, lossless: bool) -> bytes:
        if lossless not in self._files:
            self._files[lossless] = asyncio.get_running_loop().run_in_executor(None, self._encode, lossless)
        return await asyncio.shield(self._files[lossless])  # a viewer that leaves must not cancel it for the rest

    def _encode(self, lossless: bool) -> bytes:
        height, width = self._image.shape[:2]
        image = Image.frombuffer("RGBX", (width, height), self._image, "raw", "RGBX", 0, 1)  # no window shows alpha
        # Pillow's JPEG encoder lets go of the GIL only if it writes to a file descriptor.
        with open(os.memfd_create("frame"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as file:
            if lossless:
                image.convert("RGB").save(file, "PNG", compress_level=1)
            else:
                image.save(file, "JPEG", quality=_JPEG_QUALITY)
            file.seek(0)
            return file.read()
