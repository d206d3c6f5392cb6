"""Importance sampling of the sky: its radiance, and the cumulative distributions that pick its texels."""

import numpy as np

from .....core.arrays import F32
from ...device.commands import WriteTexture
from ...device.resources import Format, TextureUsage
from ...graph.encoder import Encoder
from ...graph.resources import TextureSpec
from ...shaders.bindings import NO_BINDINGS, Bindings
from ...storage.sky_filter import LUMINANCE, resized_panorama
from .textures import fetched

_MOST_ROWS = 1024
# Only what is brighter than the mean is sampled, since paths find the rest by themselves: MIS compensation
# (Karlík and others, 2019). So an even sky, which is not sampled at all, lights a matt surface without any noise.
_ABOVE_MEAN = 1.001


def sky_bindings(encoder: Encoder) -> Bindings:
    """What `tracing/sky.glsl` reads."""
    if not (sky := encoder.batch.sky):
        return NO_BINDINGS
    pixels = np.asarray(sky.panorama.pixels, np.float32)
    is_large = len(pixels) > _MOST_ROWS or pixels.shape[1] > 2 * _MOST_ROWS
    width, height = (2 * _MOST_ROWS, _MOST_ROWS) if is_large else sky.panorama.size
    light_spec = TextureSpec((width, height), Format.RGBA32F, TextureUsage.SAMPLED)
    shares_spec = TextureSpec((max(width, height), height + 1), Format.R32F, TextureUsage.SAMPLED)
    with (
        encoder.updating("sky light", None, light_spec, sky) as light,
        encoder.updating("sky shares", None, shares_spec, sky) as shares,
    ):
        if light.contents is not sky or not isinstance(shares.contents, bool):
            texels, sums = _tables(resized_panorama(pixels[..., :3], height) if is_large else pixels[..., :3])
            encoder.add(WriteTexture(light.texture, texels))
            encoder.add(WriteTexture(shares.texture, sums))
            light.contents, shares.contents = sky, bool(texels[..., 3].any())
    bindings = Bindings.of("SKY") | fetched(sky_light=light.texture)
    if not sky.lighting:
        bindings |= Bindings.of("SKY_IS_BACKDROP")
    elif shares.contents:
        bindings |= Bindings.of("SAMPLES_SKY") | fetched(sky_shares=shares.texture)
    return bindings


def _tables(radiance: F32) -> tuple[F32, F32]:
    """Radiance with each texel's density; and the CDF of each row, above a last row with the CDF of the rows."""
    height, width = radiance.shape[:2]
    luminance = np.einsum("rca,a->rc", radiance, LUMINANCE)
    sines = np.sin((np.arange(height) + 0.5) * np.pi / height)
    mean = np.average(luminance.mean(axis=1), weights=sines)
    weights = np.maximum(luminance - _ABOVE_MEAN * mean, 0) * sines[:, None]
    along_rows = weights.cumsum(axis=1)
    of_rows = along_rows[:, -1].cumsum()
    total = max(of_rows[-1], 1e-300)
    shares = np.ones((height + 1, max(width, height), 1), np.float32)
    shares[:-1, :width, 0] = along_rows / np.maximum(along_rows[:, -1:], 1e-300)
    shares[-1, :height, 0] = of_rows / total
    return np.dstack((radiance, (weights / total * weights.size).astype(np.float32))), shares
