"""Names for the array types that the source passes around."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.generic]
Bools = NDArray[np.bool_]
Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
F32 = NDArray[np.float32]
F64 = NDArray[np.float64]
U8 = NDArray[np.uint8]
U32 = NDArray[np.uint32]
