"""iTransformer (Liu et al. 2023): a feature's whole past is one token, so attention mixes them."""

from torch import Tensor, nn

from models.forecast.networks.parts import Block
from models.forecast.settings import Hyperparameters


class ITransformer(nn.Module):
    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.embed = nn.Linear(steps, settings.width)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.head = nn.Linear(settings.width, steps)

    def forward(self, series: Tensor) -> Tensor:
        tokens = self.embed(series.transpose(1, 2))
        *inner, last = self.blocks
        for block in inner:
            tokens = block(tokens)
        # Of the last block's tokens, only the target's is read.
        return self.head.forward(last(tokens[:, :1], tokens)[:, 0])
