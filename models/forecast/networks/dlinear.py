"""DLinear (Zeng et al. 2022): one linear map for the trend, and one for the remainder."""

import torch
from torch import Tensor, nn

from models.forecast.networks.parts import MixingHead
from models.forecast.settings import Hyperparameters

AVERAGED = 25  # steps in the moving average that is the trend


class DLinear(nn.Module):
    average: Tensor

    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.trend, self.remainder = nn.Linear(steps, steps), nn.Linear(steps, steps)
        self.mix = MixingHead(features)
        # As a matrix, with the first and last values repeated beyond the ends.
        around = torch.arange(steps)[:, None] + torch.arange(AVERAGED) - AVERAGED // 2
        average = torch.eye(steps)[around.clamp(0, steps - 1)].mean(1).T
        self.register_buffer("average", average, persistent=False)

    def forward(self, series: Tensor) -> Tensor:
        series = series.transpose(1, 2)
        trend = series @ self.average
        return self.mix.forward(self.trend(trend) + self.remainder(series - trend))
