"""An order of points in which each block of the kernel is compact, so that few players reach it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from models.domain.types import Floats
from models.kernels.lanes import WIDTH

PointOrder = NDArray[np.uint32]


def _halve(points: Floats, order: PointOrder) -> None:
    if len(order) > WIDTH:
        own = points[order]
        along = np.ptp(own, axis=0).argmax()
        order[:] = order[np.lexsort((own[:, 1 - along], own[:, along]))]
        middle = WIDTH * ((len(order) + WIDTH) // (2 * WIDTH))
        _halve(points, order[:middle])
        _halve(points, order[middle:])


@lru_cache(maxsize=16)
def _tiling(data: bytes) -> PointOrder:
    points = np.frombuffer(data, np.float32).reshape(-1, 2)
    order = np.arange(len(points), dtype=np.uint32)
    _halve(points, order)
    return order


def tiling(points: Floats) -> PointOrder:
    """Orders `points` (rows × n × 2). Points that differ by frame keep their order."""
    if len(points) != 1:
        return np.arange(points.shape[1], dtype=np.uint32)
    return _tiling(points.astype(np.float32, copy=False).tobytes())
