"""Map values as small integers that compress well, within 0.0008 of each frame's largest."""

import numpy as np
from numpy.typing import NDArray

from models.kernels.jit import kernel
from models.types import Floats
from services.storage import chunks
from services.storage.chunks import Arrays

LEVELS = 625

Residuals = NDArray[np.int16]
Planes = NDArray[np.uint8]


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
def _changes(residuals: Residuals) -> Planes:
    """Each frame's difference from the last, zigzagged, as its low and high bytes."""
    frames, cells = residuals.shape
    planes, last = np.empty((2, frames, cells), np.uint8), np.zeros(cells, np.int16)
    for f in range(frames):
        row, low, high = residuals[f], planes[0, f], planes[1, f]
        for cell in range(cells):
            change = np.int16(row[cell] - last[cell])
            zigzag = np.uint16((change << 1) ^ (change >> 15))
            low[cell], high[cell] = zigzag & 255, zigzag >> 8
        last = row
    return planes


@kernel
def _restored(planes: Planes, are_changes: bool) -> Residuals:
    _, frames, cells = planes.shape
    residuals, last = np.empty((frames, cells), np.int16), np.zeros(cells, np.int16)
    for f in range(frames):
        row, low, high = residuals[f], planes[0, f], planes[1, f]
        for cell in range(cells):
            zigzag = np.int16(low[cell] | (high[cell] << 8))
            row[cell] = last[cell] + ((zigzag >> 1) ^ -(zigzag & 1))
        if are_changes:
            last = row
    return residuals


def encode(values: Floats, nx: int) -> Arrays:
    """frames × cells of values ≥ 0, as arrays with a row for each frame."""
    peaks = values.max(1)
    return {"residuals": _residuals(values, peaks, nx), "peaks": peaks}


def decode(arrays: Arrays, rows: slice | NDArray[np.bool_], nx: int) -> Floats:
    steps, peaks = arrays["residuals"][rows].cumsum(1, dtype=np.int16), arrays["peaks"][rows]
    levels = steps.reshape(len(peaks), -1, nx).cumsum(1, dtype=np.int16).reshape(steps.shape)
    return np.asarray(levels * (peaks / np.float32(LEVELS))[:, None])


def pack(arrays: Arrays) -> bytes:
    """A chunk of consecutive frames' arrays, those from `encode` among them."""
    others = {name: array for name, array in arrays.items() if name != "residuals"}
    return chunks.pack(others | {"changes": _changes(arrays["residuals"])})


def unpack(data: bytes) -> Arrays:
    arrays = chunks.unpack(data)
    name = "changes" if "changes" in arrays else "planes"  # format 1 kept each frame by itself
    arrays["residuals"] = _restored(arrays.pop(name), name == "changes")
    return arrays
