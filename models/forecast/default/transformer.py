"""A transformer with one token for the ball and one for each player.

It is written once for NumPy and torch, so a forecast needs no torch. The ball is token 0.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from models.forecast.knots import KNOTS

FUTURES = 6
HEADS = 4
# Each head's attention falls with distance at its own rate, for a metre on a pitch of 100 m.
FALL = np.array([0, 0.03, 0.1, 0.25], np.float32)[:, None, None]
GEOMETRY = 4  # a token's place and velocity

Arrays = Mapping[str, Any]


class Tokens(NamedTuple):
    ball: Any  # windows × features
    players: Any  # windows × players × features
    geometry: Any  # windows × tokens × GEOMETRY
    present: Any  # windows × tokens
    distances: Any  # windows × tokens × tokens
    fall: Any = FALL


def _dense(weights: Arrays, name: str, values: Any) -> Any:
    # NumPy multiplies one tall matrix much faster than a stack of short ones.
    matrix = weights[name]
    out = values.reshape(-1, matrix.shape[0]) @ matrix
    if f"{name}_bias" in weights:
        out += weights[f"{name}_bias"]
    return out.reshape(*values.shape[:-1], matrix.shape[1])


def _rectified(xp: ModuleType, values: Any) -> Any:
    """Each library's own way is several times quicker than `clip`, which both have."""
    return np.maximum(values, 0, out=values) if xp is np else values.relu()


def _normalised(xp: ModuleType, values: Any) -> Any:
    squares = xp.einsum("...w,...w->...", values, values) if xp is np else values.square().sum(-1)
    return values * ((squares / values.shape[-1] + 1e-5) ** -0.5)[..., None]


def encode(xp: ModuleType, weights: Arrays, tokens: Tokens) -> Any:
    """Gives windows × tokens × width."""
    parts = [_dense(weights, "ball_in", tokens.ball)[:, None]]
    if "player_in" in weights:
        parts.append(_dense(weights, "player_in", tokens.players))
    state = _dense(weights, "embed", _rectified(xp, xp.concatenate(parts, 1)))
    windows, count = state.shape[:2]
    prior = xp.exp(tokens.distances[:, None] * -tokens.fall)
    # Attending to `present` adds up each token's shares, and absent tokens have no values.
    present = tokens.present[..., None]
    geometry = xp.concatenate([tokens.geometry, present], 2)[:, None]
    layer = 0
    while f"attend{layer}" in weights:
        projected = _dense(weights, f"attend{layer}", _normalised(xp, state) * present)
        heads = projected.reshape(windows, count, 3 * HEADS, -1).swapaxes(1, 2)
        query, key, value = (heads[:, at * HEADS : (at + 1) * HEADS] for at in range(3))
        shares = xp.exp((query @ key.swapaxes(2, 3)).clip(-20, 20)) * prior
        where = shares @ geometry
        scale = 1 / (where[..., GEOMETRY:] + 1e-12)
        relative = where[..., :GEOMETRY] * scale - geometry[..., :GEOMETRY]
        mixed = xp.concatenate([shares @ value * scale, relative], 3).swapaxes(1, 2)
        state = state + _dense(weights, f"mix{layer}", mixed.reshape(windows, count, -1))
        hidden = _rectified(xp, _dense(weights, f"widen{layer}", _normalised(xp, state)))
        state = state + _dense(weights, f"narrow{layer}", hidden)
        layer += 1
    return _normalised(xp, state)


def _paths(xp: ModuleType, weights: Arrays, name: str, state: Any) -> Any:
    ball = _dense(weights, f"ball_{name}", state[..., :1, :])
    both = xp.concatenate([ball, _dense(weights, f"player_{name}", state[..., 1:, :])], -2)
    return both.reshape(*both.shape[:-1], 2, KNOTS)


def corrections(xp: ModuleType, weights: Arrays, state: Any) -> Any:
    """Gives what to add to each ridge forecast, as windows × tokens × 2 × knots."""
    return _paths(xp, weights, "out", state)


def futures(xp: ModuleType, weights: Arrays, state: Any) -> tuple[Any, Any]:
    """Gives each future's logit, and its departure from the mean for every token.

    The ball's token sets out each future, and all tokens answer to it, so they move together.
    """
    plan = _dense(weights, "plan", state[:, 0]).reshape(len(state), FUTURES, 1, -1)
    hidden = _rectified(xp, plan + _dense(weights, "answer", state)[:, None])
    departures = _paths(xp, weights, "future", hidden)
    departures[:, :, 0] += weights["ball_ways"]
    return _dense(weights, "chance", state[:, 0]), departures


def lengths(paths: Any) -> Any:
    """Gives the mean length of … × 2 × knots over the knots, smoothed at 0."""
    return (((paths * paths).sum(-2) + 1e-2) ** 0.5).mean(-1)
