"""Small operations on arrays that have a row for each frame."""

import numpy as np

from models.domain.types import Flags, Ints


def latest(flags: Flags, before_any: int = 0) -> Ints:
    """Gives, for each row, the last flagged row up to it."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), before_any))


def stretches(flags: Flags) -> list[list[int]]:
    """Gives the start and stop of each unbroken stretch of flagged rows."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())


def mean_known(values: np.ndarray, empty: float = np.nan) -> np.ndarray:
    """Gives each row's mean without its NaNs, or `empty` if nothing is left."""
    count = (~np.isnan(values)).sum(1)
    return np.where(count > 0, np.nansum(values, 1) / np.maximum(count, 1), empty)
