"""LSTM (Hochreiter and Schmidhuber 1997), whose last state gives every step at once."""

from torch import Tensor, nn

from models.forecast.settings import Hyperparameters


class LSTM(nn.Module):
    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.cells = nn.LSTM(features, settings.width, settings.layers, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(settings.width, steps))

    def forward(self, series: Tensor) -> Tensor:
        forecast: Tensor = self.head(self.cells(series)[0][:, -1])
        return forecast
