"""Threat: the chance that the team in possession shoots, or scores over a line, within 10 s."""

import math

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Maps, Scenes, as_array
from models.domain.score_models import LogisticScore
from models.domain.sport import Sport
from models.domain.types import Flags, Floats
from models.kernels.chances import gaussian_weights
from models.kernels.conceded import first_to_arrive
from models.space import players
from models.space.model import map_model
from models.space.ppcf import weighted_control
from models.space.score import score_at

# Shares count the places to which the ball may go next, this many times as widely as OBSO does.
SHARE_SPREAD = 1.5


def threat_at(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Floats:
    """Gives the threat once the attack has the ball at `points` (frames × n × 2, or 1 × n × 2)."""
    points = as_array("points", points, np.float32, (None, None, 2))
    plain = LogisticScore(intercept=2.0, distance=-9 / sport.pitch.length, goal_side=-0.6)
    return score_at(scenes, points, sport, params.model_copy(update={"score": plain}))


def scene_threat(scenes: Scenes, sport: Sport, params: Params) -> Floats:
    """Gives each scene's threat as it stands, without its map."""
    return threat_at(scenes, scenes.ball[:, None], sport, params)[:, 0]


def _divided(whole: Floats, parts: Floats, among: Flags) -> Floats:
    """Divides `whole` in proportion to `parts`, or equally where they are all 0."""
    parts = np.where(among, np.fmax(parts, 1e-30), 0)
    return np.asarray(parts / np.maximum(parts.sum(1, keepdims=True), 1e-30) * whole[:, None])


@map_model("threat", "Threat", "Chance that a ball played there leads to an attempt", top=None)
def threat(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Maps:
    """The attackers' shares add up to the scene's threat. So do the defenders', each of whom
    concedes what lies where they are the first defender to arrive."""
    there = threat_at(scenes, points[None], sport, params)
    spread = SHARE_SPREAD * params.transition_spread
    weights = gaussian_weights(scenes.ball, points, spread, np.arange(len(there)), there)
    control = weighted_control(scenes, points[None], weights, sport, params)
    present = scenes.present
    defending = present & ~scenes.attacking
    conceded = first_to_arrive(
        scenes.positions,
        scenes.velocities,
        players.reaction_times(scenes, params),
        players.top_speeds(scenes, params),
        defending,
        points[None],
        np.multiply(weights, control.values, out=weights),
        float(params.acceleration or math.inf),
    )
    now = scene_threat(scenes, sport, params)
    share = _divided(now, control.share, present & scenes.attacking)
    share += _divided(now, conceded, defending)
    share[~present] = np.nan
    standing = control.at_position * threat_at(scenes, scenes.positions, sport, params)
    return Maps(np.multiply(there, control.values, out=there), now, share, standing)
