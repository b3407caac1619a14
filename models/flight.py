"""A ball sent in a straight line, which anyone on the way may take."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from models import players
from models.kernels.lanes import WIDTH
from models.kernels.rays import along_rays
from models.params import Params
from models.scenes import Scenes
from models.score import Surfaces
from models.types import Flags, Floats, Times

Curve: TypeAlias = float | list[tuple[float, float]]
Knots: TypeAlias = tuple[tuple[float, float], ...]

# These trade time for accuracy. Each is the most that a logit may change by, over a time step
# as the ball closes on a player, from one layer to the next, and between two rays at their ends.
_STEP_CHANGE, _LAYER_CHANGE, _RAY_CHANGE = 0.85, 0.7, 2.2
_RUN_UP = 5.0  # steps
_STEP_HAZARD = 0.48  # the time step is at most this over √(kλ)
_MAX_LAYERS = 24
_QUICK = 1.5  # times a player's top speed
_SLOW_BALL_LASTS = 0.7  # s


def _knots(curve: Curve) -> Knots:
    return tuple(curve) if isinstance(curve, list) else ((0, curve),)


@lru_cache(maxsize=64)
def _layers(speeds: Knots, k: float, horizon: float) -> tuple[Times, Floats]:
    """The ball speeds to follow, and the curve from a distance to its place among them.
    Past `horizon` metres the ball has probably been taken."""
    known, speed = np.transpose(speeds)
    if np.ptp(speed) == 0:
        return speed[:1], np.zeros((1, 2), np.float32)
    distance = np.interp(np.arange(8 * len(known) - 7) / 8, np.arange(len(known)), known)
    pace = 1 / np.interp(distance, known, speed)
    change = np.abs(np.diff(pace, prepend=pace[0]))
    cost = np.cumsum(k * change * np.minimum(distance, horizon))
    count = min(math.ceil(cost[-1] / _LAYER_CHANGE), _MAX_LAYERS)
    rising = np.diff(pace) > 0
    turns = np.flatnonzero(rising[1:] != rising[:-1]) + 1
    turns = turns[cost[-1] - cost[turns] > _LAYER_CHANGE / 10]
    picks = np.searchsorted(cost, np.linspace(0, cost[-1], count + 1))
    picks = np.unique([*picks, *turns, len(pace) - 1])
    moved = np.cumsum(change + 1e-9)
    place = np.interp(moved, moved[picks], np.arange(len(picks)))
    keep = np.union1d(picks, np.arange(0, len(pace), 4))
    return 1 / pace[picks], np.column_stack([distance, place])[keep].astype(np.float32)


@dataclass(frozen=True)
class Flights:
    """Adds up the control of balls sent to `points`, which has a row for each frame or one."""

    scenes: Scenes
    points: Floats
    weights: Surfaces  # of each point in a player's share
    params: Params
    values: Floats  # at the points and then, if there is room, where each player stands
    share: Floats

    @classmethod
    def to(
        cls, scenes: Scenes, points: Floats, weights: Surfaces, params: Params, standing: bool
    ) -> "Flights":
        frames, people = scenes.attacking.shape
        values = np.zeros((frames, points.shape[1] + people * standing), np.float32)
        return cls(scenes, points, weights, params, values, np.zeros((frames, people), np.float32))

    def add(
        self,
        rates: Floats,
        counted: Flags,
        speeds: Curve,
        linger: float,
        part: Curve = 1.0,
        scale: Floats | None = None,
    ) -> None:
        """The control of the `counted` players, times scale[:, 0] + scale[:, 1] · part(distance).
        The ball stays in play for `linger` seconds after it arrives."""
        scenes, params = self.scenes, self.params
        k = params.steepness
        knots = _knots(speeds)
        # A ball that players can keep up with does not get far, and leaves no narrow lanes.
        fastest = max(value for _, value in knots)
        quick = fastest > _QUICK * params.max_speed
        speed, layer_of = _layers(knots, k, math.inf if quick else fastest * _SLOW_BALL_LASTS)
        sectors = np.where(speed > _QUICK * params.max_speed, 4, 2)
        per_metre = 2 * math.pi * k / (params.max_speed * _RAY_CHANGE * WIDTH) if quick else 0
        # From a standstill the first metres take longest, so arrival times bend sharply there.
        run_up, per_metre = (_RUN_UP, 2 * per_metre) if params.acceleration else (1, per_metre)
        fastest_rate = max(params.control_rate_attack, params.control_rate_defence)
        step = np.minimum(
            _STEP_CHANGE / (k * (1 + speed / params.max_speed)),
            _STEP_HAZARD / math.sqrt(k * fastest_rate),
        )
        reaction = players.reaction_times(scenes, params)
        reaction[scenes.holder] = 0
        along_rays(
            scenes.positions,
            scenes.velocities,
            reaction,
            players.top_speeds(scenes, params),
            rates,
            counted,
            scenes.ball,
            self.points,
            self.weights.rows,
            self.weights.table,
            self.values.shape[1] > self.points.shape[1],
            float(params.acceleration or math.inf),
            k,
            linger,
            np.stack(np.broadcast_arrays(speed, step, run_up, sectors, per_metre), 1, dtype="f4"),
            layer_of,
            np.array(_knots(part), np.float32),
            np.tile(np.array([0, 1], np.float32), (len(rates), 1)) if scale is None else scale,
            self.values,
            self.share,
        )
