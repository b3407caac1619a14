"""The paper's networks, between windows in metres and tensors of unit scale."""

import numpy as np
import torch
from torch import Tensor, nn

from models.domain.types import Floats, Ints
from models.forecast.networks import BUILDERS
from models.forecast.search import BATCH, load
from models.forecast.settings import Candidate, Hyperparameters
from models.forecast.weights import Weights
from models.forecast.windows import Windows


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def tensor(array: Floats) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device())


class Scaled(nn.Module):
    """This wraps a network in the training set's scaling. A missing value takes the mean."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, candidate: Candidate, horizon: int, mean: Floats, deviation: Floats) -> None:
        super().__init__()
        assert candidate.settings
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
        parts = torch.split(tensor(series), BATCH)
        return torch.cat([self(part) for part in parts]).cpu().numpy()


def trained(candidate: Candidate, horizon: int, weights: Weights) -> Scaled:
    network = Scaled(candidate, horizon, weights["mean"], weights["deviation"])
    load(network, weights)
    return network.eval()


class NetworkTask:
    """A network learns to minimise the mean squared error of progress over every step."""

    def __init__(self, candidate: Candidate, train: Windows, validation: Windows) -> None:
        self.candidate = candidate
        self.train = train
        sample = train.thinned(512).series(candidate.inputs)
        known = np.ma.masked_invalid(sample.reshape(-1, sample.shape[-1]))
        self.mean, self.deviation = known.mean(0).filled(0), known.std(0).filled(1).clip(min=0.1)
        self.mean[0] = 0  # no progress stays 0, going in and coming out
        self.seen = validation.series(candidate.inputs)
        self.wanted = validation.future()[..., 0]

    def __len__(self) -> int:
        return len(self.train)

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
        return float(np.square(network.predict(self.seen) - self.wanted).mean())

    def finish(self, weights: Weights) -> Weights:
        return weights
