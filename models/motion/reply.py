"""Where defenders go, given how the attackers and the ball move.

The model steps 0.4 s at a time. Each defender's next step is linear in what they and their
teammates have just done, and in the steps and places of their mark, the attackers near them and
the ball. Each step has its own ridge regression, fitted on the model's own earlier steps, so that
errors do not pile up (forward training; Ross and Bagnell 2010).

Arrays have the plays on their last axis, so that every inner loop is a long one.
"""

import math
from typing import NamedTuple

import numpy as np

from models.domain.sport import Sport
from models.domain.types import Flags, Floats, Ints
from models.kernels.jit import kernel

STEP = 4  # ticks of 0.1 s
STEPS = 8  # This many have weights of their own, and later ones take the last one's.
FEATURES = 43
# A play's tracks are sampled at these ticks from its origin, and then at every step.
HISTORY = (-3 * STEP, -2 * STEP, -STEP, -1, 0)
ORIGIN = len(HISTORY) - 1
RIDGE = 30.0  # the pull towards the starting weights
_UNMARKED = (4**2 / (4**2 + 20**2)) ** 3  # the weight of a mark who is 20 m away
_SOCCER_SPACING = 18.0  # m, the side of the square that each player has


class Plays(NamedTuple):
    """Tracks are samples × 2 × players × plays, in the units of `scale`, attacking towards +x."""

    defenders: Floats
    attackers: Floats
    ball: Floats
    defending: Flags  # defenders × plays: the column holds a player
    attacking: Flags
    goal: Floats  # for each play, the x of what is attacked

    def take(self, plays: Ints) -> "Plays":
        return Plays._make(array.take(plays, -1) for array in self)


def scale(sport: Sport) -> float:
    """Give the metres in a unit. Players are then as far apart in any sport as in soccer."""
    area = sport.pitch.length * sport.pitch.width
    return math.sqrt(area / (2 * sport.team_size)) / _SOCCER_SPACING


def sample_ticks(steps: int) -> Ints:
    return np.concatenate([HISTORY, STEP * np.arange(1, steps + 1)])


@kernel
def _closeness(own: Floats, others: Floats, present: Flags, reach: float) -> Floats:
    """Give 1 / (1 + (distance / reach)²) as own × others × plays, and 0 for one who is absent."""
    near = np.empty((own.shape[1], *others.shape[1:]), np.float32)
    square = np.float32(reach * reach)
    for j in range(own.shape[1]):
        for i in range(others.shape[1]):
            for n in range(own.shape[2]):
                dx, dy = own[0, j, n] - others[0, i, n], own[1, j, n] - others[1, i, n]
                near[j, i, n] = square * np.float32(present[i, n]) / (square + dx * dx + dy * dy)
    return near


@kernel
def _pool(weights: Floats, values: Floats, out: Floats) -> None:
    """Sum `values` (kinds × 2 × others × plays) over the others, with each defender's weights."""
    for kind in range(len(values)):
        for axis in range(2):
            for j in range(len(weights)):
                total = out[kind, axis, j]
                total[:] = 0
                for i in range(weights.shape[1]):
                    weight, value = weights[j, i], values[kind, axis, i]
                    for n in range(len(total)):
                        total[n] += weight[n] * value[n]


def _shares(weights: Floats, axis: int, nobody: float) -> Floats:
    """Make weights add up to 1 with that of `nobody`, so that a far player counts for nothing."""
    return np.asarray(weights / (weights.sum(axis, keepdims=True) + np.float32(nobody)))


def _marks(plays: Plays) -> Floats:
    """Give how much each defender marks each attacker."""
    before, now = (
        _closeness(plays.defenders[at], plays.attackers[at], plays.attacking, 4)
        for at in (ORIGIN - 3, ORIGIN)
    )
    marks = before * now * now * plays.defending[:, None]
    # Sinkhorn's rounds pair them off, and leave alone whoever has nobody within about 20 m.
    marks /= np.float32(_UNMARKED)
    defenders = np.ones_like(marks[:, 0])
    for _ in range(4):
        attackers = 1 / (1 + np.einsum("jin,jn->in", marks, defenders))
        defenders = 1 / (1 + np.einsum("jin,in->jn", marks, attackers))
    return np.asarray(marks * attackers * defenders[:, None])


def _falloff(offset: Floats, reach: float) -> Floats:
    return np.asarray(reach**2 / (reach**2 + offset[0] ** 2 + offset[1] ** 2))


def _towards(offset: Floats, softening: float) -> Floats:
    return np.asarray(offset / (np.sqrt(offset[0] ** 2 + offset[1] ** 2) + softening))


def _features(plays: Plays, tracks: Floats, marks: Floats, step: int, out: Floats) -> None:
    """Fill `out` (FEATURES × 2 × defenders × plays), given the defenders' `tracks` so far."""
    now = ORIGIN + step
    earlier, last = [0, 1, 2, *range(ORIGIN, now)][-2:]

    def moves(own: Floats) -> Floats:
        """Give the coming step, the two before it, the way from the origin, and the place."""
        pairs = (now + 1, now), (now, last), (last, earlier), (now, ORIGIN)
        return np.stack([*(own[to] - own[start] for to, start in pairs), own[now]])

    place = tracks[now]
    pace = place - tracks[last]
    own = np.stack([pace, place - tracks[ORIGIN], place])
    attack, ball = moves(plays.attackers), moves(plays.ball)
    near = _closeness(place, plays.attackers[now], plays.attacking, 5) ** 2
    mates = _closeness(place, place, plays.defending, 8) ** 2
    mates[np.diag_indices(len(mates))] = 0
    mark, nearest, close = out[:5], out[5:10], out[10:15]
    neighbours, team, rest = out[15:18], out[18:21], out[21:]
    shared = _shares(near, 1, 0.002)
    for weights, values, pooled in (
        (marks, attack, mark),
        (shared, attack, nearest),
        (near, attack, close),
        (mates, own, neighbours),
    ):
        _pool(weights, values, pooled)
    team[:] = (own * _shares(plays.defending.astype(np.float32), 0, 1e-6)).sum(2, keepdims=True)

    crowd, company = near.sum(1), mates.sum(1)
    for pooled, total in (
        (mark, marks.sum(1)),
        (nearest, shared.sum(1)),
        (close, crowd),
        (team, 1),
    ):
        pooled[-1] -= place * total
    neighbours -= own * company
    mark_at_ball = _falloff(place + mark[-1] - ball[-1], 10)
    tight = _falloff(mark[-1], 6)
    to_ball = plays.ball[now + 1] - place
    at_ball = _falloff(to_ball, 8)
    to_goal = -place
    to_goal[0] += plays.goal
    goalward = _towards(to_goal, 1)
    others = (
        *(pace, own[1], tracks[last] - tracks[earlier], pace * crowd),
        (tracks[ORIGIN] - tracks[ORIGIN - 1]) * STEP,
        *(to_goal, goalward, np.array([1, 0])[:, None, None]),
        *(*ball[:4], to_ball, _towards(to_ball, 3)),
        *(at_ball * value for value in (to_ball, ball[0], pace)),
        *(mark_at_ball * value for value in (mark[-1], mark[0], goalward)),
        *(tight * value for value in (mark[-1], mark[0])),
    )
    for row, value in zip(rest, others, strict=True):
        row[:] = value


def _refit(start: Floats, features: Floats, steps: Floats, counted: Flags) -> Floats:
    """Give one step's weights (2 × FEATURES) by a ridge regression that pulls towards `start`."""
    x = (features * counted).reshape(FEATURES, 2, -1).swapaxes(0, 1).astype(np.float64)
    left = steps.reshape(2, -1) - np.einsum("af,afn->an", start, x)
    gram = x @ x.swapaxes(1, 2) + RIDGE * np.eye(FEATURES)
    return np.asarray(start + np.linalg.solve(gram, x @ left[..., None])[..., 0], np.float32)


def _roll(plays: Plays, weights: Floats, counted: Flags | None = None) -> Floats:
    """Give the defenders' tracks. With `counted`, refit each step's `weights` in place first."""
    tracks = plays.defenders.copy()
    marks = _marks(plays)
    features = np.empty((FEATURES, *tracks.shape[1:]), np.float32)
    for step, now in enumerate(range(ORIGIN, len(tracks) - 1)):
        _features(plays, tracks, marks, step, features)
        if counted is not None:
            wanted = plays.defenders[now + 1] - tracks[now]
            weights[step] = _refit(weights[step], features, wanted, counted)
        for axis, own in enumerate(weights[min(step, STEPS - 1)]):
            tracks[now + 1, axis] = tracks[now, axis] + np.einsum("f,fjn", own, features[:, axis])
    return tracks


def predict(plays: Plays, weights: Floats) -> Floats:
    """Give the defenders' tracks. Of their real ones, only the samples up to the origin count."""
    return _roll(plays, weights)


def fit(plays: Plays, counted: Flags, start: Floats) -> Floats:
    """Give weights (STEPS × 2 × FEATURES) from plays of STEPS steps. Few plays leave them near
    `start`. `counted` (defenders × plays) flags the tracks to learn from."""
    weights = np.array(start, np.float32)
    if counted.any():
        _roll(plays, weights, counted)
    return weights
