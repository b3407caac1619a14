"""Scratch arrays for kernels, which hold points in blocks of WIDTH."""

import numpy as np

from models.domain.types import Floats, Ints
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import WIDTH


@kernel
def unset(blocks: int) -> Floats:
    """Gives uncleared blocks that start on a cache line, since straddling two costs double."""
    raw = np.empty((blocks + 1) * WIDTH, np.float32)
    skip = (-np.intp(raw.ctypes.data) % 64) // 4
    return raw[skip : skip + blocks * WIDTH]


@kernel
def aligned(blocks: int) -> Floats:
    """Gives blocks of zeros that start on a cache line."""
    buffer = unset(blocks)
    buffer[:] = 0
    return buffer


@kernel
def in_order(count: int) -> Ints:
    return np.arange(count).astype(np.uint32)


@inlined
def blocks_for(count: int) -> int:
    return (count + WIDTH - 1) // WIDTH


@inlined
def set_places(xs: Floats, ys: Floats, points: Floats, order: Ints, spots: Floats, f: int) -> None:
    """Fills in frame f's points (their own row, or the one for all) in `order`, then `spots`."""
    cells = points.shape[1]
    if f < len(points):
        for cell in range(cells):
            xs[cell], ys[cell] = points[f, order[cell], 0], points[f, order[cell], 1]
        for spare in range(cells, len(xs)):  # A repeated point brings in no more players.
            xs[spare], ys[spare] = xs[cells - 1], ys[cells - 1]
    for p in range(len(spots)):
        present = not np.isnan(spots[p, 0])
        xs[cells + p], ys[cells + p] = (spots[p, 0], spots[p, 1]) if present else (xs[0], ys[0])
