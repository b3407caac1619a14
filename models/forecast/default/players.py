"""Each player's surroundings, and the ridge regression that forecasts a run from them."""

from dataclasses import dataclass

import numpy as np

from models.domain.types import Floats
from models.forecast.default.situation import Situation
from models.forecast.knots import KNOTS

NEAR = 4.0  # m on a pitch of 100 m, over which a neighbour's weight falls to 1/e


@dataclass(frozen=True)
class Surroundings:
    """Arrays are windows × players × …, and all are 0 for an absent player."""

    vectors: Floats  # 2 × features
    gates: Floats  # Each gate has its own regression on the vectors, and scales its result.
    distances: Floats  # to each player, in metres on a pitch of 100 m


def surroundings(seen: Situation, ball: Floats, unit: float) -> Surroundings:
    """`ball` is its forecast, as windows × 2 × knots, and `unit` a hundredth of the pitch."""
    windows, count = seen.slots.shape
    present = seen.present[..., 0]
    team = np.repeat(np.array([1, -1], np.float32), count // 2)
    x, y = np.moveaxis(seen.motion[..., 0], 2, 0) / np.float32(unit)
    distances = np.square(x[:, None] - x[..., None])
    distances += np.square(y[:, None] - y[..., None])
    np.sqrt(distances, out=distances)

    # Each team is averaged twice: as a whole, and by nearness to the player.
    motion = seen.motion[..., :4].reshape(windows, count, 8)
    counted = np.concatenate([motion, seen.present], 2).reshape(windows, 2, -1, 9)
    near = np.exp(distances * np.float32(-1 / NEAR)) * (1 - np.eye(count, dtype=np.float32))
    by_team = near.reshape(windows, count, 2, -1).swapaxes(1, 2) @ counted
    whole = np.broadcast_to(counted.sum(2, keepdims=True), by_team.shape)
    sums = np.stack([whole, by_team], 3)
    sums[:, :, count // 2 :] = sums[:, ::-1, count // 2 :]  # The player's own team comes first.
    weight = sums[..., 8:]
    means = sums[..., :8]
    means[..., ::4] -= weight * motion[:, None, :, None, ::4]
    means = (means / (weight + np.float32(0.02))).reshape(windows, 2, count, 2, 2, 4)

    vectors = np.empty((windows, count, 2, 28), np.float32)
    vectors[..., :16] = means.transpose(0, 2, 4, 1, 3, 5).reshape(windows, count, 2, 16)
    vectors[..., 16:21] = seen.motion
    vectors[..., 21] = seen.motion[..., 0] + seen.place[:, None]
    vectors[..., 22:24] = ball[:, None, :, KNOTS // 2 - 1 :: KNOTS // 2]
    pairs = seen.vectors.reshape(windows, count, -1, 2).swapaxes(2, 3)
    vectors[..., 24:27] = pairs[..., [1, 5, 6]]  # from the ball; its velocity; where it stops
    vectors[..., 27] = (1, 0)
    vectors *= seen.present[..., None]

    # A keeper is not marked as one, but stands far behind the rest.
    depth = (np.exp((-team * x).clip(-150, 150) / 3) * present).reshape(windows, 2, -1)
    last = (depth / (depth.sum(2, keepdims=True) + np.float32(1e-30))).reshape(windows, count)
    speed = np.hypot(seen.motion[..., 0, 1], seen.motion[..., 1, 1])
    gates = [present, team * present, np.exp(-np.hypot(x, y) / 10), last**2, np.tanh(speed / 4)]
    return Surroundings(vectors, np.stack(gates, 2) * seen.present, distances)


def regressors(vectors: Floats, gates: Floats) -> Floats:
    """Gives 2 × rows × features from rows of players."""
    return (gates[:, :, None] * vectors.swapaxes(0, 1)[:, :, None]).reshape(2, len(gates), -1)


def runs(weights: Floats, vectors: Floats, gates: Floats) -> Floats:
    """Gives windows × players × 2 × knots. It is `regressors` @ `weights`, but quicker."""
    count = gates.shape[2]
    by_gate = weights.reshape(2, count, -1, KNOTS).swapaxes(1, 2).reshape(2, -1, count * KNOTS)
    each = vectors.reshape(-1, *vectors.shape[2:]).swapaxes(0, 1) @ by_gate
    summed = gates.reshape(-1, 1, count) @ each.reshape(2, -1, count, KNOTS)
    return summed[:, :, 0].swapaxes(0, 1).reshape(*gates.shape[:2], 2, KNOTS)
