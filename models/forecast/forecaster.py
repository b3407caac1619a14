"""A trained model, and what it forecasts."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from models.domain.types import Floats, InputError
from models.forecast import baselines, default
from models.forecast.settings import BASELINES, NETWORKS, Candidate
from models.forecast.weights import Weights
from models.forecast.windows import Windows

if TYPE_CHECKING:
    from models.forecast.network_task import Scaled


def require_torch(task: str) -> None:
    if find_spec("torch") is None:
        raise InputError(
            f"{task} needs torch, which this process has not got: run "
            "`pip install 'offball[forecast]'` where it runs, or use an architecture that "
            "needs none: pooled_ridge or linear_regression"
        )


@dataclass(frozen=True)
class Forecasts:
    """Each array is windows × steps, in metres from the ball, with the attack going +x."""

    progress: Floats
    # The default model alone gives these.
    sideways: Floats | None = None
    low: Floats | None = None  # the 80% interval of progress
    high: Floats | None = None


@dataclass(frozen=True)
class Forecaster:
    candidate: Candidate
    horizon: int
    weights: Weights

    @property
    def is_network(self) -> bool:
        return self.candidate.architecture in NETWORKS

    @cached_property
    def network(self) -> "Scaled":
        require_torch(f"forecasting with {self.candidate.architecture}")
        from models.forecast.network_task import trained

        return trained(self.candidate, self.horizon, self.weights)

    def predict(self, windows: Windows) -> Forecasts:
        if self.candidate.architecture in BASELINES:
            return Forecasts(baselines.apply(self.weights["linear"], windows.past()[..., 0]))
        if self.is_network:
            parts = (part.series(self.candidate.inputs) for part in windows.batches(256))
            return Forecasts(np.concatenate([self.network.predict(part) for part in parts]))
        progress, sideways, low, high = default.predict(self.weights, windows)
        along, across = windows.room().swapaxes(0, 1)
        return Forecasts(
            progress.clip(*along), sideways.clip(*across), low.clip(*along), high.clip(*along)
        )
