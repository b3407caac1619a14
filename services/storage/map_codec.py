"""Map values as small integers that compress well, within 0.0008 of each frame's largest."""

import numpy as np
from numpy.typing import NDArray

from models.kernels.jit import kernel
from models.types import Floats

LEVELS = 625

Planes = NDArray[np.uint8]


@kernel
def _residuals(values: Floats, peaks: Floats, nx: int) -> Planes:
    """A map is smooth, so each level is kept as its difference from left + below − below-left."""
    frames, cells = values.shape
    planes = np.empty((2, frames, cells), np.uint8)
    padded = np.zeros(cells + nx + 1, np.int16)
    level, left, below, corner = padded[nx + 1 :], padded[nx:], padded[1:], padded
    for f in range(frames):
        row, low, high = values[f], planes[0, f], planes[1, f]
        scale = np.float32(LEVELS / max(peaks[f], 1e-30))
        for cell in range(cells):
            level[cell] = np.int16(row[cell] * scale + np.float32(0.5))
        for cell in range(cells):
            residual = np.int16(level[cell] - left[cell] - below[cell] + corner[cell])
            zigzag = np.uint16((residual << 1) ^ (residual >> 15))
            low[cell], high[cell] = zigzag & 255, zigzag >> 8
    return planes


def encode(values: Floats, nx: int) -> tuple[Planes, Floats]:
    """frames × cells of values ≥ 0, as 2 × frames × cells of bytes and each frame's peak."""
    peaks = values.max(1)
    return _residuals(values, peaks, nx), peaks


def decode(planes: Planes, peaks: Floats, nx: int) -> Floats:
    zigzag = planes[0] | (planes[1].astype(np.int16) << 8)
    steps = ((zigzag >> 1) ^ -(zigzag & 1)).cumsum(1, dtype=np.int16)
    levels = steps.reshape(len(peaks), -1, nx).cumsum(1, dtype=np.int16).reshape(steps.shape)
    return np.asarray(levels * (peaks / np.float32(LEVELS))[:, None])
