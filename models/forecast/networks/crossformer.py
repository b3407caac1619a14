"""Crossformer (Zhang and Yan 2023). Tokens are batch × features × segments × width."""

import torch
from torch import Tensor, nn

from models.forecast.networks.parts import Attention, Block
from models.forecast.settings import Hyperparameters

ROUTERS = 3


class _TwoStage(nn.Module):
    """This attends across time within each feature, then across features through routers."""

    def __init__(self, segments: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.across_time = Block(settings)
        self.receive = Block(settings)
        self.routers = nn.Parameter(torch.randn(segments, ROUTERS, settings.width))
        self.send = Attention(settings.width)

    def forward(self, tokens: Tensor) -> Tensor:
        batch = len(tokens)
        tokens = self.across_time(tokens.flatten(0, 1)).view_as(tokens)
        tokens = tokens.transpose(1, 2).flatten(0, 1)
        gathered = self.send(self.routers.repeat(batch, 1, 1), tokens)
        received: Tensor = self.receive(tokens, gathered).unflatten(0, (batch, -1))
        return received.transpose(1, 2).contiguous()


class _Scale(nn.Module):
    """Each level of the hierarchy has an encoder layer, a decoder layer and its own forecast."""

    def __init__(self, level: int, segments: int, length: int, settings: Hyperparameters) -> None:
        super().__init__()
        width = settings.width
        self.merge = nn.Linear(2 * width, width) if level else None
        self.encode = _TwoStage(segments >> level, settings)
        self.decode = _TwoStage(segments, settings)
        self.cross = Block(settings)
        self.head = nn.Linear(width, length)

    def forward(self, past: Tensor, future: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if self.merge:
            past = self.merge(torch.unflatten(past, 2, (-1, 2)).flatten(3))
        past, future = self.encode(past), self.decode(future.expand(len(past), -1, -1, -1))
        future = self.cross(future.flatten(0, 1), past.flatten(0, 1)).view_as(future)
        return past, future, self.head(future[:, 0]).flatten(1)


class Crossformer(nn.Module):
    """Each layer adds a scale, at which neighbouring segments merge. Their forecasts add up."""

    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        merges = min(settings.layers, 3)
        segments = 2**merges
        width = settings.width
        self.length = steps // segments
        self.embed = nn.Linear(self.length, width)
        self.norm = nn.LayerNorm(width)
        self.position = nn.Parameter(0.1 * torch.randn(features, segments, width))
        self.future = nn.Parameter(torch.randn(1, features, segments, width))
        levels = range(merges + 1)
        self.scales = nn.ModuleList(_Scale(n, segments, self.length, settings) for n in levels)

    def forward(self, series: Tensor) -> Tensor:
        segments = torch.unflatten(series.transpose(1, 2), 2, (-1, self.length))
        past, future = self.norm(self.embed(segments) + self.position), self.future
        forecasts = []
        for scale in self.scales:
            past, future, forecast = scale(past, future)
            forecasts.append(forecast)
        return torch.stack(forecasts).sum(0)
