"""Rows that change little, as bytes that compress well and lose nothing.

Each value's bits become their difference from the row before, zigzagged so that a small step either
way is a small number. Plane n then holds every value's nth byte.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.kernels.jit import kernel

Planes = NDArray[np.uint8]
Bits = NDArray[np.signedinteger[Any]]


@kernel
def _split(bits: Bits, planes: Planes) -> None:
    last, zigzag, sign = np.zeros_like(bits[0]), np.empty_like(bits[0]), 8 * len(planes) - 1
    for at in range(len(bits)):
        row = bits[at]
        for column in range(len(row)):
            zigzag[column] = row[column] - last[column]
            zigzag[column] = (zigzag[column] << 1) ^ (zigzag[column] >> sign)
        for byte in range(len(planes)):
            plane, shift = planes[byte, at], 8 * byte & 31
            for column in range(len(row)):
                plane[column] = np.int32(zigzag[column]) >> shift
        last = row


@kernel
def _join(planes: Planes, bits: Bits) -> None:
    last, zigzag = np.zeros_like(bits[0]), np.empty(bits.shape[1], np.uint32)
    for at in range(len(bits)):
        row, zigzag[:] = bits[at], 0
        for byte in range(len(planes)):
            plane, shift = planes[byte, at], 8 * byte & 31
            for column in range(len(row)):
                zigzag[column] |= np.uint32(plane[column]) << shift
        for column in range(len(row)):
            row[column] = last[column] + ((np.int64(zigzag[column]) >> 1) ^ -(zigzag[column] & 1))
        last = row


def split(array: NDArray[Any]) -> Planes:
    """Split an array into planes. It needs values of 2 or 4 bytes, and at least one row."""
    bits = np.ascontiguousarray(array).view(f"i{array.itemsize}").reshape(len(array), -1)
    planes = np.empty((array.itemsize, *bits.shape), np.uint8)
    _split(bits, planes)
    return planes.reshape(array.itemsize, *array.shape)


def join(planes: Planes, kind: str) -> NDArray[Any]:
    """Undo `split`. `kind` is the values' own: NumPy's `f` or `i`."""
    size, rows = planes.shape[:2]
    bits = np.empty(planes.shape[1:], f"i{size}")
    _join(planes.reshape(size, rows, -1), bits.reshape(rows, -1))
    return bits.view(f"{kind}{size}")
