"""How much light the specular and sheen lobes return in all, by view angle and roughness."""

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F64
from ....core.disk_cache import cached, source_of

SIZE = 32  # `brdf_table.glsl` knows it
_SAMPLES = 512


def brdf_table() -> NDArray[np.float16]:
    """Rows run over roughness and columns over sqrt(N.V), both from 0 to 1 inclusive.

    GGX returns f0 * red + green, and the sheen lobe returns blue.
    """
    texels = cached("tables", [source_of(__name__)], 8 * SIZE**2, _integrate)
    return np.frombuffer(texels, np.float16).reshape(SIZE, SIZE, 4)


def _integrate() -> bytes:
    steps = np.linspace(0, 1, SIZE)
    n_v = np.maximum(steps**2, 1e-3)[:, None]
    index = np.arange(_SAMPLES)
    radial, around = (index + 0.5) / _SAMPLES, np.cos(2 * np.pi * (index * (np.sqrt(5) - 1) / 2))  # a Fibonacci spiral
    table = np.zeros((SIZE, SIZE, 4))
    for row, roughness in enumerate(steps):
        table[row, :, 0], table[row, :, 1] = _ggx(max(roughness, 0.01) ** 2, n_v, radial, around)
        table[row, :, 2] = _sheen(max(roughness, 0.07) ** 2, n_v, radial, around)
    return table.astype(np.float16).tobytes()


def _ggx(alpha: float, n_v: F64, radial: F64, around: F64) -> tuple[F64, F64]:
    # Half vectors are drawn in proportion to D * N.H.
    n_h = np.sqrt((1 - radial) / (1 + (alpha**2 - 1) * radial))
    v_h = (np.sqrt((1 - n_v**2) * (1 - n_h**2)) * around + n_v * n_h).clip(0, 1)
    n_l = np.maximum(2 * v_h * n_h - n_v, 0)
    visibility = 0.5 / sum(a * np.sqrt(alpha**2 + (1 - alpha**2) * b**2) for a, b in ((n_v, n_l), (n_l, n_v)))
    weight, fresnel = 4 * visibility * n_l * v_h / n_h, (1 - v_h) ** 5
    excess = np.maximum(weight.mean(axis=1), 1)  # only sampling error can return more than came in
    return (weight * (1 - fresnel)).mean(axis=1) / excess, (weight * fresnel).mean(axis=1) / excess


def _sheen(alpha: float, n_v: F64, radial: F64, around: F64) -> F64:
    # Light directions are drawn evenly over the hemisphere.
    n_l = radial
    v_l = np.sqrt((1 - n_v**2) * (1 - n_l**2)) * around + n_v * n_l
    sine2 = (1 - (n_v + n_l) ** 2 / (2 + 2 * v_l)).clip(0)
    lobe = (2 + 1 / alpha) * sine2 ** (0.5 / alpha) / (4 * (n_l + n_v - n_l * n_v))
    return (lobe * n_l).mean(axis=1).clip(max=1)
