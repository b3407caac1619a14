"""The Transformer (Vaswani et al. 2017) and its non-stationary form (Liu et al. 2022)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.forecast.networks.parts import Attention, Block, Residual, StepEmbedding, stationarise
from models.forecast.settings import Hyperparameters


class _DecoderLayer(nn.Module):
    def __init__(self, settings: Hyperparameters) -> None:
        super().__init__()
        self.attention = Attention(settings.width)
        self.add = Residual(settings)
        self.cross = Block(settings)

    def forward(
        self, tokens: Tensor, memory: Tensor, bias: Tensor | None, scale: Tensor | None
    ) -> Tensor:
        tokens = self.add(tokens, self.attention(tokens, tokens, scale=scale, causal=True))
        return self.cross.forward(tokens, memory, bias, scale)


class Transformer(nn.Module):
    """The decoder is given the end of the past and then blanks, and fills them in one pass."""

    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.known = steps // 8
        self.embed_past = StepEmbedding(steps, features, settings.width)
        self.embed_future = StepEmbedding(self.known + steps, features, settings.width)
        self.encoder = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.decoder = _DecoderLayer(settings)
        self.head = nn.Linear(settings.width, 1)

    def forward(
        self, series: Tensor, bias: Tensor | None = None, scale: Tensor | None = None
    ) -> Tensor:
        memory = self.embed_past(series)
        for block in self.encoder:
            memory = block(memory, bias=bias, scale=scale)
        blanks = functional.pad(series[:, -self.known :], (0, 0, 0, series.shape[1]))
        tokens = self.decoder(self.embed_future(blanks), memory, bias, scale)
        return self.head.forward(tokens[:, self.known :])[..., 0]


class _Projector(nn.Module):
    """This learns a de-stationary factor from the raw series and one of its statistics."""

    def __init__(self, steps: int, features: int, width: int, outputs: int) -> None:
        super().__init__()
        self.summary = nn.Linear(steps, 1, bias=False)
        self.layers = nn.Sequential(
            nn.Linear(2 * features, width), nn.ReLU(), nn.Linear(width, outputs, bias=False)
        )

    def forward(self, series: Tensor, statistic: Tensor) -> Tensor:
        summary = self.summary(series.transpose(1, 2))[..., 0]
        factor: Tensor = self.layers(torch.cat([summary, statistic[:, 0]], -1))
        return factor[:, None, None]


class NonStationaryTransformer(nn.Module):
    """Each window is normalised, and τ and Δ put what that removed back into the attention."""

    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.transformer = Transformer(steps, features, settings)
        self.log_tau = _Projector(steps, features, settings.width, 1)
        self.delta = _Projector(steps, features, settings.width, steps)
        self.head_width = settings.width / self.transformer.decoder.attention.heads

    def forward(self, series: Tensor) -> Tensor:
        stationary, mean, deviation = stationarise(series)
        tau = self.log_tau(series, deviation).clamp(max=8).exp()
        delta = self.delta(series, mean) / self.head_width**0.5
        return self.transformer.forward(stationary, delta, tau) * deviation[..., 0] + mean[..., 0]
