"""The default model: corrections to linear regression, from the ball and both teams.

Three kinds of member each propose a correction, at a few knots along the path, and the model takes
their mean: a ridge regression and small perceptrons on pooled features, and attention over the
players. The ridge alone is the architecture `pooled_ridge`. None of this needs torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from models.domain.types import Floats
from models.forecast import baselines
from models.forecast.situation import Situation, describe
from models.forecast.weights import Weights
from models.forecast.windows import Windows

KNOTS = 8
COVERAGE = 0.8
MOST_EXAMPLES = 65_536
BATCH = 512  # windows whose arrays still fit in the processor's cache
PENALTY = 2500  # of the ridge, over the count of windows
HIDDEN = 0.05  # of the players, in training, so that missing ones do no harm
MIRROR = np.array([1, -1], np.float32)


@lru_cache
def knots(horizon: int) -> tuple[np.ndarray, Floats]:
    """Gives the knots' steps, closer together at first, and the matrix that interpolates them."""
    steps = np.ceil(horizon * (np.arange(KNOTS + 1) / KNOTS) ** 1.5).astype(int)
    hats = [np.interp(np.arange(1, horizon + 1), steps, hat) for hat in np.eye(KNOTS + 1)[1:]]
    return steps[1:] - 1, np.array(hats, np.float32)


def perceptrons(weights: Mapping[str, Any], pooled: Any) -> Any:
    """Gives members × windows × 2 × knots, from NumPy arrays or, in training, torch tensors."""
    layer = 0
    while f"hidden{layer}" in weights:
        pooled = (pooled @ weights[f"hidden{layer}"] + weights[f"bias{layer}"]).clip(min=0)
        layer += 1
    out = 0.3 * (pooled @ weights["out"] + weights["out_bias"])
    return out.reshape(*out.shape[:2], 2, KNOTS)


def attention(
    xp: ModuleType, weights: Mapping[str, Any], present: Any, scalars: Any, vectors: Any, end: Any
) -> Any:
    """Gives windows × 2 × knots, a sum of the vectors of the players that each head attends to.

    The same weights serve x and y, so it is symmetric under mirroring as it stands.
    """
    hidden = (
        scalars.reshape(-1, scalars.shape[2]) @ weights["embed"] + weights["embed_bias"]
    ).clip(min=0)
    scores = (hidden @ weights["heads"]).reshape(*scalars.shape[:2], -1)
    shares = (xp.exp(scores.clip(-20, 20)) * present).swapaxes(1, 2)
    total = shares.sum(2)[..., None] + 1e-12
    attended = (shares @ vectors / total).reshape(len(end), -1, 2).swapaxes(1, 2)
    context = shares @ hidden.reshape(*scalars.shape[:2], -1) / total
    out = attended @ weights["values"] + end[..., None] * weights["trust"]
    out[:, 0] += 0.1 * context.reshape(len(end), -1) @ weights["context"] + weights["drift"]
    return out


def _linear(weights: Weights, windows: Windows) -> Floats:
    """Gives the linear forecast, as 2 × windows × steps."""
    past = windows.past()
    pairs = enumerate((weights["linear"], weights["linear_sideways"]))
    return np.array([baselines.apply(linear, past[..., axis]) for axis, linear in pairs])


@dataclass(frozen=True)
class Examples:
    """These are windows as the members take them, with each knot's errors in its `unit`."""

    situation: Situation
    pooled: Floats  # standardised
    linear: Floats  # 2 × windows × steps, in metres
    end: Floats  # windows × 2: the linear forecast's last step

    @classmethod
    def of(cls, weights: Weights, situation: Situation, linear: Floats) -> "Examples":
        pooled = ((situation.pooled - weights["mean"]) / weights["deviation"]).clip(-5, 5)
        return cls(situation, pooled, linear, linear[..., -1].T / weights["unit"][-1])

    def errors(self, weights: Weights, future: Floats) -> Floats:
        """Gives the linear forecast's errors, as windows × 2 × knots."""
        steps = knots(future.shape[1])[0]
        missed = future[:, steps].swapaxes(1, 2) - self.linear[..., steps].swapaxes(0, 1)
        return np.asarray(missed / weights["unit"])

    def path(self, weights: Weights) -> Floats:
        """Gives the forecast in metres, as 2 × windows × steps."""
        seen = self.situation
        members = [(self.pooled @ weights["ridge"]).reshape(-1, 2, KNOTS)]
        if "out" in weights:
            both = perceptrons(weights, np.concatenate([self.pooled, self.pooled * seen.mirror]))
            plain, mirrored = both.mean(0).reshape(2, -1, 2, KNOTS)
            members.append((plain + mirrored * MIRROR[:, None]) / 2)
        if "embed" in weights:
            members.append(
                attention(np, weights, seen.present, seen.scalars, seen.vectors, self.end)
            )
        correction = np.einsum("m,mwak->awk", weights["blend"], np.array(members)) * weights["unit"]
        return np.asarray(self.linear + correction @ knots(self.linear.shape[2])[1])

    def spread(self, weights: Weights) -> Floats:
        """Gives the expected size of the error in progress over its mean, as windows × steps."""
        hats = knots(self.linear.shape[2])[1]
        return np.asarray(1 + (self.pooled @ weights["spread"]).clip(min=-0.7) @ hats)


def examples(weights: Weights, windows: Windows) -> Examples:
    situation = describe(windows, bool(weights["players"][0]), "embed" in weights)
    return Examples.of(weights, situation, _linear(weights, windows))


def predict(weights: Weights, windows: Windows) -> tuple[Floats, ...]:
    """Gives progress, sideways movement, and the two ends of the interval of progress."""
    parts = []
    for batch in windows.batches(BATCH):
        seen = examples(weights, batch)
        path = seen.path(weights)
        ends = path[0] + seen.spread(weights) * weights["quantiles"][:, None]
        parts.append(np.concatenate([path, ends]))
    return tuple(np.concatenate(parts, axis=1))


def ridge(pooled: Floats, mirror: Floats, targets: Floats, signs: Floats, penalty: float) -> Floats:
    """Fits the examples and their mirror images. `signs` is what mirroring does to targets."""
    gram = pooled.T @ pooled * (np.outer(mirror, mirror) > 0) / len(pooled)
    cross = pooled.T @ targets * (np.outer(mirror, signs) > 0) / len(pooled)
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), cross).astype(np.float32)


class Fit:
    """This part of the model needs no gradient descent, and is all of `pooled_ridge`."""

    def __init__(
        self, train: Windows, validation: Windows, players: bool, tokens: bool, seed: int = 0
    ) -> None:
        self.penalty = PENALTY / len(train)
        weights: Weights = {
            "players": np.array([players]),
            "linear": baselines.linear_regression(train, validation),
            "linear_sideways": baselines.linear_regression(train, validation, axis=1),
            "blend": np.ones(1, np.float32),
        }
        weights["linear_sideways"][-1] = 0  # neither side is favoured
        train = train.thinned(MOST_EXAMPLES)
        rng = np.random.default_rng(seed)
        squads = train.play.positions.shape[1:3]

        def see(windows: Windows, hidden: float) -> Situation:
            parts = [
                describe(part, players, tokens, rng.random((*squads, len(part))) < hidden)
                for part in windows.batches(BATCH)
            ]
            names = Situation.__dataclass_fields__.keys() - {"mirror"}
            joined = {name: np.concatenate([getattr(p, name) for p in parts]) for name in names}
            return Situation(mirror=parts[0].mirror, **joined)

        seen = see(train, HIDDEN)
        linear = _linear(weights, train)
        self.future = train.future()
        weights["mean"] = seen.pooled.mean(0) * (seen.mirror > 0)
        weights["deviation"] = np.sqrt(np.square(seen.pooled - weights["mean"]).mean(0)) + 1e-2
        missed = np.square(self.future - linear.transpose(1, 2, 0)).mean((0, 2))
        weights["unit"] = np.sqrt(missed[knots(train.horizon)[0]]) + 1e-3
        self.train = Examples.of(weights, seen, linear)
        self.validation = Examples.of(weights, see(validation, 0), _linear(weights, validation))
        self.wanted = validation.future()[..., 0]
        self.errors = self.train.errors(weights, self.future)
        targets = self.errors.reshape(len(train), -1)
        signs = MIRROR.repeat(KNOTS)
        weights["ridge"] = ridge(self.train.pooled, seen.mirror, targets, signs, self.penalty)
        self.weights = weights

    def with_members(self, learned: Weights) -> Weights:
        count = 1 + ("out" in learned) + ("embed" in learned)
        return self.weights | learned | {"blend": np.full(count, 1 / count, np.float32)}

    def validation_mse(self, learned: Weights) -> float:
        progress = self.validation.path(self.with_members(learned))[0]
        return float(np.square(progress - self.wanted).mean())

    def finish(self, learned: Weights) -> Weights:
        """Adds the interval: a regression for the size of errors, then quantiles of the rest."""
        weights = self.with_members(learned)
        seen = self.future[..., 0] - self.train.path(weights)[0]
        unseen = self.wanted - self.validation.path(weights)[0]
        sizes = np.abs(seen[:, knots(seen.shape[1])[0]])
        sizes = sizes / (sizes.mean(0) + 1e-6) - 1
        mirror = self.train.situation.mirror
        kept = np.ones(KNOTS, np.float32)
        weights["spread"] = ridge(self.train.pooled, mirror, sizes, kept, 3 * self.penalty)
        tails = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
        low, high = np.array(
            [
                np.quantile(errors / part.spread(weights), tails, axis=0)
                for errors, part in ((seen, self.train), (unseen, self.validation))
            ]
        ).swapaxes(0, 1)
        # Training errors are too small, but a short validation set's may be smaller still by luck.
        widest = [low.min(0, initial=0), high.max(0, initial=0)]
        return weights | {"quantiles": np.array(widest, np.float32)}
