"""Defines the layers that several networks share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.forecast.settings import Hyperparameters

HEAD_WIDTH = 16


class Attention(nn.Module):
    """This computes softmax((scale · QKᵀ) / √d + bias) V over batch × tokens × width."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH if width % HEAD_WIDTH == 0 else 1
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)

    def forward(
        self,
        tokens: Tensor,
        source: Tensor,
        bias: Tensor | None = None,
        scale: Tensor | None = None,
        causal: bool = False,
    ) -> Tensor:
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(tokens), *self.key_value(source).chunk(2, -1))
        )
        query = query if scale is None else query * scale
        mixed = functional.scaled_dot_product_attention(query, key, value, bias, is_causal=causal)
        return self.out.forward(mixed.transpose(1, 2).flatten(2))


class Residual(nn.Module):
    def __init__(
        self, settings: Hyperparameters, norm: Callable[[int], nn.Module] = nn.LayerNorm
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(settings.dropout)
        self.norm = norm(settings.width)

    def forward(self, tokens: Tensor, change: Tensor) -> Tensor:
        total: Tensor = self.norm((tokens + self.dropout(change)).flatten(0, -2))
        return total.view_as(tokens)


class Block(nn.Module):
    """A block attends to `source`, or among its tokens, then applies a feed-forward network."""

    def __init__(
        self, settings: Hyperparameters, norm: Callable[[int], nn.Module] = nn.LayerNorm
    ) -> None:
        super().__init__()
        width = settings.width
        self.attention = Attention(width)
        self.feed = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.first, self.second = Residual(settings, norm), Residual(settings, norm)

    def forward(
        self,
        tokens: Tensor,
        source: Tensor | None = None,
        bias: Tensor | None = None,
        scale: Tensor | None = None,
    ) -> Tensor:
        source = tokens if source is None else source
        tokens = self.first(tokens, self.attention(tokens, source, bias, scale))
        return self.second.forward(tokens, self.feed(tokens))


class StepEmbedding(nn.Module):
    """Each step's token is its features plus the sinusoids of its position."""

    sinusoids: Tensor

    def __init__(self, steps: int, features: int, width: int) -> None:
        super().__init__()
        self.values = nn.Linear(features, width)
        angles = torch.arange(steps)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
        waves = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
        self.register_buffer("sinusoids", waves, persistent=False)

    def forward(self, series: Tensor) -> Tensor:
        return self.values.forward(series) + self.sinusoids


class MixingHead(nn.Module):
    """This mixes each feature's own forecast into the target, for networks that part them.

    Without it they would ignore the players. It starts as the target's forecast alone.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(features - 1))

    def forward(self, forecasts: Tensor) -> Tensor:
        """The input is batch × features × steps."""
        return forecasts[:, 0] + (self.weights[:, None] * forecasts[:, 1:]).sum(1)


def stationarise(series: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Scales each window's features to mean 0 and deviation 1, and gives the old two as well."""
    mean = series.mean(1, keepdim=True)
    centred = series - mean
    deviation = (centred.square().mean(1, keepdim=True) + 1e-5).sqrt()
    return centred / deviation, mean, deviation
