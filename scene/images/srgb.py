"""The sRGB transfer function."""

import numpy as np

from ...core.arrays import F32, Array


def to_linear(encoded: Array) -> F32:
    """Decode floats from 0 to 1, or uint8 or uint16 over their whole range."""
    if encoded.dtype.kind == "u":
        table = to_linear(np.linspace(0.0, 1.0, 256**encoded.itemsize))
        return table[encoded.astype(np.uint16, copy=False)]
    value = encoded.astype(np.float64).clip(min=0.0)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4).astype(np.float32)
