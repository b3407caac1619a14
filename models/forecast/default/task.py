"""Trains the default model's networks, each against its own error."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.domain.types import Ints
from models.forecast.default import ball, transformer
from models.forecast.default.fit import (
    CHANCE_WEIGHT,
    FUTURES_WEIGHT,
    Fit,
    hide,
    linear_errors,
    real_runs,
)
from models.forecast.default.model import TRANSFORMER, Examples, mirroring
from models.forecast.default.transformer import FUTURES, GEOMETRY, HEADS, Tokens
from models.forecast.knots import KNOTS
from models.forecast.network_task import device, tensor
from models.forecast.search import BATCH
from models.forecast.settings import Hyperparameters
from models.forecast.weights import Weights, prefixed, within

PERCEPTRONS = 4
SMALL_WIDTH = 64
SMALL_DROPOUT = 0.3
RUNS_WEIGHT = 3.0  # of the players' loss, beside the ball's
RATE = 0.4  # of the transformer's learning, beside the small members'
LARGEST_BATCH = 256


def _random(*shape: int) -> Tensor:
    return torch.randn(shape) * float(shape[-2] ** -0.5)


def _small_members(seen: Examples) -> dict[str, Tensor]:
    weights = {
        "hidden0": _random(PERCEPTRONS, seen.pooled.shape[1], SMALL_WIDTH),
        "bias0": torch.zeros(PERCEPTRONS, 1, SMALL_WIDTH),
        "out": torch.zeros(PERCEPTRONS, SMALL_WIDTH, 2 * KNOTS),
        "out_bias": torch.zeros(PERCEPTRONS, 1, 2 * KNOTS),
    }
    situation = seen.situation
    if situation.slots.size:
        width = SMALL_WIDTH // 2
        weights |= {
            "embed": _random(situation.scalars.shape[2], width),
            "embed_bias": torch.zeros(width),
            "heads": _random(width, HEADS),
            "values": torch.zeros(HEADS * situation.vectors.shape[2] // 2, KNOTS),
            "context": torch.zeros(HEADS * width, KNOTS),
            "trust": torch.zeros(KNOTS),
            "drift": torch.zeros(KNOTS),
        }
    return weights


def _transformer(tokens: Tokens, settings: Hyperparameters) -> dict[str, Tensor]:
    width = settings.width
    weights = {}

    def dense(name: str, inputs: int, outputs: int, size: float = 1, bias: bool = True) -> None:
        weights[name] = size * _random(inputs, outputs)
        if bias:
            weights[f"{name}_bias"] = torch.zeros(outputs)

    dense("ball_in", tokens.ball.shape[1], width)
    if tokens.players.size:
        dense("player_in", tokens.players.shape[2], width)
    dense("embed", width, width, bias=False)
    for layer in range(settings.layers):
        dense(f"attend{layer}", width, 3 * width, 0.4, bias=False)
        dense(f"mix{layer}", width + HEADS * GEOMETRY, width, 0.4, bias=False)
        dense(f"widen{layer}", width, 2 * width)
        dense(f"narrow{layer}", 2 * width, width, 0.4, bias=False)
    dense("plan", width, FUTURES * width)
    dense("answer", width, width, bias=False)
    dense("chance", width, FUTURES, 0)
    for name in ("ball_out", "player_out", "ball_future", "player_future"):
        dense(name, width, 2 * KNOTS, 0)
    # The futures start out in different directions, so that each is the nearest at times.
    angles = torch.arange(FUTURES) * (2 * torch.pi / FUTURES)
    ways = torch.stack([angles.cos(), angles.sin()], 1)
    weights["ball_ways"] = 0.7 * ways[..., None] * torch.linspace(0.3, 1, KNOTS)
    return weights


class _Networks(nn.Module):
    """This holds only weights. Outputs start at 0, which leaves the regressions as they are."""

    def __init__(self, seen: Examples, settings: Hyperparameters) -> None:
        super().__init__()
        self.dropout = settings.dropout
        own = _transformer(seen.tokens(np.ones(1, np.float32)), settings)
        weights = _small_members(seen) | prefixed(own, TRANSFORMER)
        for name, values in weights.items():
            self.register_parameter(name, nn.Parameter(values.to(device())))


class DefaultTask:
    """Examples are made for each batch, so more data takes no more memory than its tracking."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def __len__(self) -> int:
        return len(self.fit.train)

    def batch(self, epoch_windows: int) -> int:
        return int(np.clip(epoch_windows // 256, BATCH, LARGEST_BATCH))

    def floats_per_window(self, settings: Hyperparameters) -> int:
        tokens = 1 + 2 * self.fit.train.play.most_present
        each_layer = 24 * settings.width + 6 * HEADS * tokens
        return tokens * (settings.layers * each_layer + 4 * FUTURES * settings.width + 2048)

    def build(self, settings: Hyperparameters) -> nn.Module:
        return _Networks(Examples(self.fit.weights, self.fit.train[:1]), settings)

    def rates(self, network: nn.Module) -> list[tuple[float, list[nn.Parameter]]]:
        named = dict(network.named_parameters())
        small = [values for name, values in named.items() if not name.startswith(TRANSFORMER)]
        return [(1, small), (RATE, list(within(named, TRANSFORMER).values()))]

    def loss(self, network: nn.Module, rows: Ints) -> Tensor:
        assert isinstance(network, _Networks)
        weights = dict(network.named_parameters())
        fitted = self.fit.weights
        windows = self.fit.train[rows]
        rng = np.random.default_rng(rows)
        seen = Examples(fitted, windows, hide(windows, rng))
        sides = rng.choice(np.array([1, -1], np.float32), len(rows))
        flip = mirroring(sides)
        tokens = Tokens(*map(tensor, seen.tokens(sides)))
        errors = linear_errors(seen) / fitted["unit"]
        runs, known = real_runs(seen)
        missed = [(errors - seen.ridge)[:, None], (runs - seen.runs) / fitted.get("run_unit", 1)]
        wanted = tensor(np.concatenate(missed, 1) * flip)
        counted = tensor(known / np.maximum(known.sum(1, keepdims=True), 1))
        mirrored = tensor(errors * flip[:, 0])
        each = seen.situation.present, seen.situation.scalars, seen.situation.vectors, seen.end
        attended = [tensor(values) for values in (*each, errors)]

        thinned = functional.dropout(tokens.ball, SMALL_DROPOUT)
        loss: Tensor = (ball.perceptrons(weights, thinned) - mirrored).square().mean()
        if "embed" in weights:
            loss += (ball.attention(torch, weights, *attended[:4]) - attended[4]).square().mean()

        own = within(weights, TRANSFORMER)
        tokens = tokens._replace(ball=functional.dropout(tokens.ball, network.dropout))
        state = transformer.encode(torch, own, tokens)
        left = wanted - transformer.corrections(torch, own, state)
        loss += left[:, 0].square().mean()
        loss += RUNS_WEIGHT * (transformer.lengths(left[:, 1:]) * counted).sum(1).mean()

        # Only the future nearest to what happened learns from it, and its chance is raised.
        logits, departures = transformer.futures(torch, own, state)
        lengths = transformer.lengths(left.detach()[:, None] - departures)
        least, nearest = (lengths[..., 0] + (lengths[..., 1:] * counted[:, None]).sum(2)).min(1)
        futures: Tensor = least.mean() + CHANCE_WEIGHT * functional.cross_entropy(logits, nearest)
        return loss + FUTURES_WEIGHT * futures

    def validate(self, network: nn.Module) -> float:
        learned = {name: values.cpu().numpy() for name, values in network.state_dict().items()}
        return self.fit.blended(learned)[1]

    def finish(self, weights: Weights) -> Weights:
        return self.fit.finish(self.fit.blended(weights)[0])
