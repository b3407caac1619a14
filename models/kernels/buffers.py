"""Scratch arrays for kernels."""

import numpy as np

from models.kernels.jit import kernel
from models.kernels.lanes import WIDTH
from models.types import Floats


@kernel
def unset(blocks: int) -> Floats:
    """Not cleared. It starts on a cache line: a vector that straddles two costs double."""
    raw = np.empty((blocks + 1) * WIDTH, np.float32)
    skip = (-np.intp(raw.ctypes.data) % 64) // 4
    return raw[skip : skip + blocks * WIDTH]


@kernel
def aligned(blocks: int) -> Floats:
    """As `unset`, but zeros."""
    buffer = unset(blocks)
    buffer[:] = 0
    return buffer
