"""Pyraformer (Liu et al. 2022): attention along the edges of a pyramid of ever coarser steps."""

import torch
from torch import Tensor, nn

from models.forecast.networks.parts import Block, StepEmbedding
from models.forecast.settings import Hyperparameters

CHILDREN = 4
SCALES = 3


def pyramid(sizes: list[int]) -> Tensor:
    """Tells for each pair of nodes whether they are the same, neighbours, or parent and child."""
    scale = torch.repeat_interleave(torch.tensor(sizes))
    # Counted from the end, so that the latest steps always have a parent.
    back = torch.cat([torch.arange(size).flip(0) for size in sizes])
    beside = (scale[:, None] == scale) & ((back[:, None] - back).abs() <= 1)
    child = (scale[:, None] + 1 == scale) & (back[:, None] // CHILDREN == back)
    return beside | child | child.T


class Pyraformer(nn.Module):
    edges: Tensor

    def __init__(self, steps: int, features: int, settings: Hyperparameters) -> None:
        super().__init__()
        width, narrow = settings.width, settings.width // 2
        sizes = [steps // CHILDREN**scale for scale in range(SCALES)]
        self.last_nodes = [sum(sizes[: scale + 1]) - 1 for scale in range(SCALES)]
        self.register_buffer("edges", pyramid(sizes), persistent=False)
        self.embed = StepEmbedding(steps, features, width)
        # The coarser scales are strided convolutions, behind a bottleneck.
        self.down, self.up = nn.Linear(width, narrow), nn.Linear(narrow, width)
        self.coarsen = nn.ModuleList(
            nn.Sequential(nn.Conv1d(narrow, narrow, CHILDREN, CHILDREN), nn.ELU())
            for _ in sizes[1:]
        )
        self.norm = nn.LayerNorm(width)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.head = nn.Linear(SCALES * width, steps)

    def forward(self, series: Tensor) -> Tensor:
        nodes = [self.embed(series)]
        level = self.down(nodes[0]).transpose(1, 2)
        for convolution in self.coarsen:
            level = convolution(level[..., level.shape[-1] % CHILDREN :])
            nodes.append(self.up(level.transpose(1, 2)))
        tokens = self.norm(torch.cat(nodes, 1))
        for block in self.blocks:
            tokens = block(tokens, bias=self.edges)
        return self.head.forward(tokens[:, self.last_nodes].flatten(1))
