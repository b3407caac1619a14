"""The chance of scoring from a place, under any form of score model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from models.domain.params import Params
from models.domain.scenes import Scenes
from models.domain.score_models import CurveScore, GridScore, LogisticScore, ScoreModel
from models.domain.sport import Sport
from models.domain.types import Floats, InputError, Ints
from models.kernels import scoring
from models.kernels.lanes import WIDTH
from models.kernels.scoring import FEATURES, Scorer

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
            "params.score: there is no score model in these parameters. Send one, such as "
            '{"kind": "grid", "values": [[...], ...]}, or fit one with a calibrate job and name '
            "it in parameter_set"
        )
    return params.score


def _scorer(
    form: int, numbers: ArrayLike, direction: Ints, sport: Sport, scenes: Scenes | None
) -> Scorer:
    """`scenes` is needed only by a model that sees the players."""
    goal, pitch = sport.goal, sport.pitch
    goal_x = pitch.length / 2 - goal.inset
    defenders = np.empty((len(direction), 0, 3), np.float32)
    counts: Ints = np.zeros(len(direction), np.intp)
    if scenes is not None:
        defending, goals = scenes.present & ~scenes.attacking, direction * np.float32(goal_x)
        defenders, counts = scoring.list_defenders(
            scenes.positions, defending, scenes.keeper, goals, sport.has_keeper
        )
    return Scorer(
        form=form,
        numbers=np.array(numbers, np.float32),
        direction=direction,
        defenders=defenders,
        counts=counts,
        goal_x=float(goal_x),
        goal_width=float(goal.width),
        is_line=goal.is_line,
        length=float(pitch.length),
        width=float(pitch.width),
        scratch=np.empty(2 * WIDTH, np.float32),
        near=np.empty(defenders.shape[1:], np.float32),
    )


def _of_model(model: ScoreModel, direction: Ints, sport: Sport, scenes: Scenes | None) -> Scorer:
    if isinstance(model, GridScore):
        return _scorer(scoring.GRID, model.values, direction, sport, None)
    if isinstance(model, CurveScore):
        return _scorer(scoring.CURVE, model.points, direction, sport, None)
    coefficients = [[getattr(model, name) for name in FEATURES]]
    seen = scenes if model.sees_players else None
    return _scorer(scoring.LOGISTIC, coefficients, direction, sport, seen)


def scorer(scenes: Scenes, sport: Sport, params: Params) -> Scorer:
    """Gives the score model as kernels take it."""
    return _of_model(required(params), scenes.direction, sport, scenes)


def features(scenes: Scenes, sport: Sport) -> dict[str, Floats]:
    """Gives what a logistic score model sees of a shot from each scene's ball."""
    ball, found = scenes.ball[:, None].copy(), {}
    for name, alone in zip(FEATURES, np.eye(len(FEATURES)), strict=True):
        own = _scorer(scoring.LOGIT, [alone], scenes.direction, sport, scenes)
        found[name] = scoring.scores(own, ball)[:, 0]
    return found


def score_at(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Floats:
    """Gives the chance at each frame's own points (frames × n × 2), finite even at NaN."""
    return scoring.scores(scorer(scenes, sport, params), np.nan_to_num(points))


def score_surfaces(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Surfaces:
    """Gives the chance at points (n × 2) that all frames share."""
    model = required(params)
    if isinstance(model, LogisticScore) and model.sees_players:
        table = scoring.scores(scorer(scenes, sport, params), points[None])
        return Surfaces(table, np.arange(len(table)))
    table = scoring.scores(_of_model(model, _BOTH_WAYS, sport, None), points[None])
    return Surfaces(table, (scenes.direction < 0).astype(np.intp))
