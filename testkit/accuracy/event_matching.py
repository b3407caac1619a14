"""Pairs detected events with a provider's, one to one, and scores the detection."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

TOLERANCE = 2.0  # s


class Agreement(NamedTuple):
    logged: int
    detected: int
    pairs: pl.DataFrame  # The detected events' columns end in `_found`.

    @property
    def precision(self) -> float:
        return len(self.pairs) / max(self.detected, 1)

    @property
    def recall(self) -> float:
        return len(self.pairs) / max(self.logged, 1)

    @property
    def f1(self) -> float:
        return 2 * len(self.pairs) / max(self.logged + self.detected, 1)


def agreement(logged: pl.DataFrame, detected: pl.DataFrame, late: float = 0) -> Agreement:
    """A pair has the same player, within 2 s of the time as it was sent less `late` seconds."""

    def column(name: str) -> tuple[np.ndarray, np.ndarray]:
        return logged[name].to_numpy()[:, None], detected[name].to_numpy()

    apart = np.abs(np.subtract(*column("original_start_time")) - late)
    fits = np.equal(*column("from")) & np.equal(*column("period")) & (apart <= TOLERANCE)
    theirs, ours = linear_sum_assignment(np.where(fits, apart, 1e6))
    paired = fits[theirs, ours]
    found = detected[ours[paired]].rename(lambda name: f"{name}_found")
    return Agreement(len(logged), len(detected), logged[theirs[paired]].hstack(found))
