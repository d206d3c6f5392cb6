"""Many 3 x 3 matrices as (row, column, ...) arrays, on which NumPy is several times as quick as on a stack of them."""

import numpy as np
from numpy.typing import NDArray

from .....core.checks import Float


def cofactors_and_determinants(matrices: NDArray[Float]) -> tuple[NDArray[Float], NDArray[Float]]:
    """Cofactors turn normals. Transposed and over the determinant, they are the inverse."""
    cofactors = np.empty(matrices.shape, matrices.dtype)
    for row, column in np.ndindex(3, 3):
        one, other = matrices[row - 2], matrices[row - 1]
        cofactors[row, column] = one[column - 2] * other[column - 1] - one[column - 1] * other[column - 2]
    return cofactors, (matrices[0] * cofactors[0]).sum(axis=0)


def times(matrices: NDArray[Float], vectors: NDArray[Float]) -> NDArray[Float]:
    """Of (3, ...) vectors."""
    return np.einsum("ij...,j...->i...", matrices, vectors)
