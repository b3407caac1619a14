"""The paper's networks, between windows in metres and tensors of unit scale."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from models.domain.types import Floats, InputError, Ints
from models.forecast.networks import BUILDERS
from models.forecast.search import BATCH, load, windows_at_once
from models.forecast.settings import Candidate, Hyperparameters
from models.forecast.weights import Weights
from models.forecast.windows import Windows


def device() -> torch.device:
    """Gives the device that OFFBALL_DEVICE names, or else CUDA if it is there, or the CPU."""
    name = os.environ.get("OFFBALL_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    chosen = torch.device(name)
    if (chosen.index or 0) >= torch.get_device_module(chosen).device_count():
        raise InputError(f"OFFBALL_DEVICE: torch finds no device {name!r} on this host")
    return chosen


def tensor(array: NDArray[Any]) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device())


def floats_per_window(candidate: Candidate, horizon: int, features: int) -> int:
    """Gives a generous estimate of what a network keeps of one window for its gradient."""
    assert candidate.settings
    tokens = {
        "dlinear": 0,
        "itransformer": features,
        "patchtst": 4 * features,
        "crossformer": 32 * features,
    }.get(candidate.architecture, 3 * horizon)
    floats = 24 * tokens * candidate.settings.width * candidate.settings.layers
    # These attend with a bias, for which torch keeps every score.
    if candidate.architecture in ("nonstationary_transformer", "pyraformer"):
        floats += horizon**2 * candidate.settings.width * candidate.settings.layers // 2
    return floats + 12 * horizon * features


class Scaled(nn.Module):
    """This wraps a network in the training set's scaling. A missing value takes the mean."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, candidate: Candidate, horizon: int, mean: Floats, deviation: Floats) -> None:
        super().__init__()
        assert candidate.settings
        self.inputs = candidate.inputs
        floats = floats_per_window(candidate, horizon, len(mean))
        self.at_once = min(4 * BATCH, windows_at_once(floats))
        self.network = BUILDERS[candidate.architecture](horizon, len(mean), candidate.settings)
        self.register_buffer("mean", tensor(mean.copy()))
        self.register_buffer("deviation", tensor(deviation.copy()))
        self.to(device())

    def forward(self, series: Tensor) -> Tensor:
        scaled = ((series - self.mean) / self.deviation).nan_to_num_()
        forecast: Tensor = self.network(scaled) * self.deviation[0]
        return forecast

    @torch.inference_mode()
    def predict(self, series: Floats) -> Floats:
        parts = torch.split(tensor(series), self.at_once)
        return torch.cat([self(part) for part in parts]).cpu().numpy()

    def forecast(self, windows: Windows) -> Floats:
        parts = (part.series(self.inputs) for part in windows.batches(self.at_once))
        return np.concatenate([self.predict(part) for part in parts])


def trained(candidate: Candidate, horizon: int, weights: Weights) -> Scaled:
    network = Scaled(candidate, horizon, weights["mean"], weights["deviation"])
    load(network, weights)
    return network.eval()


class NetworkTask:
    """A network learns to minimise the mean squared error of progress over every step."""

    def __init__(self, candidate: Candidate, train: Windows, validation: Windows) -> None:
        self.candidate = candidate
        self.train = train
        sample = train.thinned(min(512, 65_536 // train.horizon)).series(candidate.inputs)
        known = np.ma.masked_invalid(sample.reshape(-1, sample.shape[-1]))
        self.mean, self.deviation = known.mean(0).filled(0), known.std(0).filled(1).clip(min=0.1)
        self.mean[0] = 0  # no progress stays 0, going in and coming out
        self.validation = validation
        self.wanted = validation.future()[..., 0]

    def __len__(self) -> int:
        return len(self.train)

    def batch(self, epoch_windows: int) -> int:
        return BATCH

    def floats_per_window(self, settings: Hyperparameters) -> int:
        candidate = self.candidate.model_copy(update={"settings": settings})
        return floats_per_window(candidate, self.train.horizon, len(self.mean))

    def rates(self, network: nn.Module) -> list[tuple[float, list[nn.Parameter]]]:
        return [(1, list(network.parameters()))]

    def build(self, settings: Hyperparameters) -> nn.Module:
        candidate = self.candidate.model_copy(update={"settings": settings})
        return Scaled(candidate, self.train.horizon, self.mean, self.deviation)

    def loss(self, network: nn.Module, rows: Ints) -> Tensor:
        batch = self.train[rows]
        forecast = network(tensor(batch.series(self.candidate.inputs)))
        error: Tensor = forecast - tensor(batch.future()[..., 0])
        return error.square().mean() / float(self.deviation[0]) ** 2

    def validate(self, network: nn.Module) -> float:
        assert isinstance(network, Scaled)
        return float(np.square(network.forecast(self.validation) - self.wanted).mean())

    def finish(self, weights: Weights) -> Weights:
        return weights
