"""PatchTST (Nie et al. 2023): one encoder reads each feature alone, as overlapping patches."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.forecast.networks.parts import Block, MixingHead, stationarise
from models.forecast.settings import Hyperparameters

PATCHES = 4  # each is two strides long


class PatchTST(nn.Module):
    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.stride = steps // PATCHES
        self.embed = nn.Linear(2 * self.stride, settings.width)
        self.position = nn.Parameter(0.02 * torch.randn(PATCHES, settings.width))
        blocks = (Block(settings, nn.BatchNorm1d) for _ in range(settings.layers))
        self.encoder = nn.Sequential(*blocks)
        self.head = nn.Linear(PATCHES * settings.width, steps)
        self.mix = MixingHead(features)

    def forward(self, series: Tensor) -> Tensor:
        series, mean, deviation = (part.transpose(1, 2) for part in stationarise(series))
        padded = functional.pad(series, (0, self.stride), mode="replicate")
        patches = padded.unfold(-1, 2 * self.stride, self.stride).flatten(0, 1)
        tokens = self.encoder(self.embed(patches) + self.position)
        return self.mix.forward(self.head(tokens.flatten(1)).view_as(series) * deviation + mean)
