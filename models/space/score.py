"""The chance of scoring from a place, under any form of score model."""

from dataclasses import dataclass

import numpy as np

from models.domain.params import Params
from models.domain.pitch import Pitch
from models.domain.scenes import Scenes
from models.domain.score_models import CurveScore, GridScore, LogisticScore, ScoreModel
from models.domain.sport import Sport
from models.domain.types import Floats, InputError, Ints
from models.kernels.chances import FEATURES, score_logits

_BOTH_WAYS = np.array([1, -1], np.int8)


@dataclass(frozen=True)
class Surfaces:
    """This holds a value at each point for each frame. Frames that are alike share a row."""

    table: Floats
    rows: Ints

    @classmethod
    def constant(cls, value: float, frames: int, points: int) -> "Surfaces":
        return cls(np.full((1, points), value, np.float32), np.zeros(frames, np.intp))


NO_SURFACES = Surfaces(np.empty((0, 0), np.float32), np.empty(0, np.intp))


def required(params: Params) -> ScoreModel:
    if params.score is None:
        raise InputError(
            "params.score: this sport has no score model of its own. Send one, such as "
            '{"kind": "grid", "values": [[...], ...]}, or fit one with a calibrate job and name '
            "it in parameter_set"
        )
    return params.score


def _logits(
    coefficients: Floats, points: Floats, direction: Ints, sport: Sport, scenes: Scenes | None
) -> Floats:
    positions = np.empty((len(direction), 0, 2), np.float32)
    defending = keeper = np.empty((len(direction), 0), np.bool_)
    if scenes is not None:
        positions, defending = scenes.positions, scenes.present & ~scenes.attacking
        keeper = scenes.keeper
    goal = sport.goal
    return score_logits(
        points,
        direction,
        positions,
        defending,
        keeper,
        sport.has_keeper,
        sport.pitch.length / 2 - goal.inset,
        float(goal.width),
        goal.is_line,
        coefficients,
    )


def _feature(name: str) -> Floats:
    return np.array([name == other for other in FEATURES], np.float32)


def features(scenes: Scenes, sport: Sport) -> dict[str, Floats]:
    """Gives what a logistic score model sees of a shot from each scene's ball."""
    ball = scenes.ball[:, None].copy()
    return {
        name: _logits(_feature(name), ball, scenes.direction, sport, scenes)[:, 0]
        for name in FEATURES
    }


def _from_grid(model: GridScore, points: Floats, pitch: Pitch) -> Floats:
    """Interpolates bilinearly between the cells' centres."""
    from scipy.ndimage import map_coordinates

    values = np.array(model.values, np.float32)
    row = (points[..., 1] / pitch.width + 0.5) * values.shape[0] - 0.5
    column = (points[..., 0] / pitch.length + 0.5) * values.shape[1] - 0.5
    return np.asarray(map_coordinates(values, [row, column], order=1, mode="nearest"))


def _chances(
    model: ScoreModel, points: Floats, direction: Ints, sport: Sport, scenes: Scenes | None
) -> Floats:
    if isinstance(model, GridScore):
        return _from_grid(model, points * direction[:, None, None], sport.pitch)
    if isinstance(model, CurveScore):
        distance = _logits(_feature("distance"), points, direction, sport, None)
        return np.asarray(np.interp(distance, *np.transpose(model.points)), np.float32)
    coefficients = np.array([getattr(model, name) for name in FEATURES], np.float32)
    odds = _logits(-coefficients, points, direction, sport, scenes if model.sees_players else None)
    np.exp(odds.clip(-30, 30, out=odds), out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


def score_at(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Floats:
    """Gives the chance at each frame's own points (frames × n × 2), finite even at NaN."""
    return _chances(required(params), np.nan_to_num(points), scenes.direction, sport, scenes)


def score_surfaces(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Surfaces:
    """Gives the chance at points (n × 2) that all frames share."""
    model = required(params)
    if isinstance(model, LogisticScore) and model.sees_players:
        table = _chances(model, points[None], scenes.direction, sport, scenes)
        return Surfaces(table, np.arange(len(table)))
    table = _chances(model, points[None], _BOTH_WAYS, sport, None)
    return Surfaces(table, (scenes.direction < 0).astype(np.intp))
