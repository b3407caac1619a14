"""wUPPCF's weights: how hard each point is to throw to."""

import numpy as np

from models.domain.types import Floats
from models.kernels.buffers import aligned, blocks_for, in_order, set_places
from models.kernels.functions import logistic
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import Lanes, load, maximum, minimum, sqrt, store, where_below

BLOCK_RANGE = 30.0  # m: the marker's reach falls from 1 m to nothing as a throw grows to this


@inlined
def _weight(dx: Lanes, dy: Lanes, marker_x: Lanes, marker_y: Lanes) -> Lanes:
    """Gives w_d · w_s. Both points are measured from the disc; a marker on it blocks nothing."""
    length = sqrt(dx * dx + dy * dy)
    far = logistic((length - 40) * 0.15) + logistic((length - 40) * 0.07)
    distance_weight = 1 - far * 0.125 - logistic((length - 70) * 2) * 0.5

    gap_squared = marker_x * marker_x + marker_y * marker_y
    along, across = dx * marker_x + dy * marker_y, dx * marker_y - dy * marker_x
    arms = 1 - minimum(length * (1 / BLOCK_RANGE), 1.0)
    # This is where the throw crosses the line of the arms, as a share of their reach.
    crossing = sqrt(gap_squared * across * across) / maximum(along * arms, 1e-12)
    inside = minimum(minimum(along - gap_squared, 1 - crossing), arms)
    blocked = where_below(0.0, inside, 1.0, 0.0)
    return distance_weight * (1 - blocked * logistic((0.5 - crossing) * 12) * 0.5)


@kernel
def throw_weights(points: Floats, disc: Floats, marker: Floats) -> Floats:
    """Gives frames × points. `points` has a row for every frame, or one row for all."""
    count, blocks = points.shape[1], blocks_for(points.shape[1])
    xs, ys, row, order = aligned(blocks), aligned(blocks), aligned(blocks), in_order(count)
    weights = np.empty((len(disc), count), np.float32)
    for f in range(len(disc)):
        set_places(xs, ys, points, order, disc[:0], f)
        for block in range(blocks):
            dx, dy = load(xs, block) - disc[f, 0], load(ys, block) - disc[f, 1]
            store(row, block, _weight(dx, dy, marker[f, 0], marker[f, 1]))
        for at in range(count):
            weights[f, at] = row[at]
    return weights
