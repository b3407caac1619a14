"""A path is forecast at a few of its steps, the knots, and is straight between them."""

from functools import lru_cache

import numpy as np

from models.domain.types import Floats

KNOTS = 8


@lru_cache
def knots(horizon: int) -> tuple[np.ndarray, Floats]:
    """Gives the knots' steps, closer together at first, and the matrix that interpolates them."""
    steps = np.ceil(horizon * (np.arange(KNOTS + 1) / KNOTS) ** 1.5).astype(int)
    hats = [np.interp(np.arange(1, horizon + 1), steps, hat) for hat in np.eye(KNOTS + 1)[1:]]
    return steps[1:] - 1, np.array(hats, np.float32)
