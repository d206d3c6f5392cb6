"""The sRGB transfer function."""

import numpy as np

from .arrays import Floats


def srgb_to_linear(encoded: Floats) -> Floats:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
