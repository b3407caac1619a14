"""Map values as small integers that compress well, within 0.0008 of each frame's largest."""

import numpy as np
from numpy.typing import NDArray

from models.domain.types import Floats
from models.kernels.jit import kernel
from services.storage import chunks
from services.storage.chunks import Arrays

LEVELS = 625

Residuals = NDArray[np.int16]


@kernel
def _residuals(values: Floats, peaks: Floats, nx: int) -> Residuals:
    """A map is smooth, so each level is kept as its difference from left + below − below-left."""
    frames, cells = values.shape
    residuals = np.empty((frames, cells), np.int16)
    padded = np.zeros(cells + nx + 1, np.int16)
    level, left, below, corner = padded[nx + 1 :], padded[nx:], padded[1:], padded
    for f in range(frames):
        row, out = values[f], residuals[f]
        scale = np.float32(LEVELS / max(peaks[f], 1e-30))
        for cell in range(cells):
            level[cell] = np.int16(row[cell] * scale + np.float32(0.5))
        for cell in range(cells):
            out[cell] = level[cell] - left[cell] - below[cell] + corner[cell]
    return residuals


@kernel
def _values(residuals: Residuals, peaks: Floats, nx: int) -> Floats:
    frames, cells = residuals.shape
    values, padded = np.empty((frames, cells), np.float32), np.zeros(cells + nx, np.int16)
    level, below = padded[nx:], padded
    for f in range(frames):
        row, out, step, rise = residuals[f], values[f], peaks[f] / np.float32(LEVELS), 0
        for cell in range(cells):
            rise += row[cell]
            level[cell] = below[cell] + rise
            out[cell] = np.float32(level[cell]) * step
    return values


def encode(values: Floats, nx: int) -> Arrays:
    """Encode frames × cells of values ≥ 0 as arrays with a row for each frame."""
    peaks = values.max(1)
    return {"residuals": _residuals(values, peaks, nx), "peaks": peaks}


def decode(arrays: Arrays, rows: slice | NDArray[np.bool_], nx: int) -> Floats:
    return _values(arrays["residuals"][rows], arrays["peaks"][rows], nx)


def pack(arrays: Arrays) -> bytes:
    """Pack consecutive frames' arrays, those from `encode` among them, as a chunk."""
    return chunks.pack(arrays, smooth=[name for name, array in arrays.items() if array.ndim > 1])
