"""Trains the default model's perceptrons and attention, each against its own error."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.domain.types import Ints
from models.forecast import default
from models.forecast.default import KNOTS, MIRROR, Fit
from models.forecast.network_task import device, tensor
from models.forecast.settings import Hyperparameters
from models.forecast.weights import Weights

PERCEPTRONS = 4
HEADS = 4


def _random(*shape: int) -> Tensor:
    return torch.randn(shape) * float(shape[-2] ** -0.5)


class _Members(nn.Module):
    """This holds only the members' weights. Outputs start at 0, which is linear regression."""

    def __init__(self, fit: Fit, settings: Hyperparameters) -> None:
        super().__init__()
        self.dropout = settings.dropout
        seen = fit.train.situation
        width = settings.width
        weights = {
            "out": torch.zeros(PERCEPTRONS, width, 2 * KNOTS),
            "out_bias": torch.zeros(PERCEPTRONS, 1, 2 * KNOTS),
        }
        for layer in range(settings.layers):
            inputs = width if layer else seen.pooled.shape[1]
            weights[f"hidden{layer}"] = _random(PERCEPTRONS, inputs, width)
            weights[f"bias{layer}"] = torch.zeros(PERCEPTRONS, 1, width)
        if seen.present.size:
            width //= 2
            weights |= {
                "embed": _random(seen.scalars.shape[2], width),
                "embed_bias": torch.zeros(width),
                "heads": _random(width, HEADS),
                "values": torch.zeros(HEADS * seen.vectors.shape[2] // 2, KNOTS),
                "context": torch.zeros(HEADS * width, KNOTS),
                "trust": torch.zeros(KNOTS),
                "drift": torch.zeros(KNOTS),
            }
        for name, values in weights.items():
            self.register_parameter(name, nn.Parameter(values.to(device())))


class DefaultTask:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def __len__(self) -> int:
        return len(self.fit.errors)

    def build(self, settings: Hyperparameters) -> nn.Module:
        return _Members(self.fit, settings)

    def loss(self, network: nn.Module, rows: Ints) -> Tensor:
        assert isinstance(network, _Members)
        weights = dict(network.named_parameters())
        train = self.fit.train
        seen = train.situation
        pooled = train.pooled[rows]
        errors = self.fit.errors[rows]
        loss = tensor(np.zeros((), np.float32))
        if "embed" in weights:
            players = (
                tensor(a[rows]) for a in (seen.present, seen.scalars, seen.vectors, train.end)
            )
            loss += (default.attention(torch, weights, *players) - tensor(errors)).square().mean()
        # The rows are in random order, so every other one is a random half to mirror.
        pooled[::2] *= seen.mirror
        errors = errors.copy()
        errors[::2] *= MIRROR[:, None]
        thinned = functional.dropout(tensor(pooled), network.dropout)
        missed: Tensor = default.perceptrons(weights, thinned) - tensor(errors)
        return loss + missed.square().mean()

    def validate(self, network: nn.Module) -> float:
        learned = {name: values.cpu().numpy() for name, values in network.state_dict().items()}
        return self.fit.validation_mse(learned)

    def finish(self, weights: Weights) -> Weights:
        return self.fit.finish(weights)
