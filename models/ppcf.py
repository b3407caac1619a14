"""PPCF, the potential pitch control field (Spearman 2018). In Ultimate this is UPPCF."""

import math

import numpy as np

from models import players
from models.kernels import quadrature
from models.kernels.control import control
from models.params import Params
from models.scenes import Maps, Scenes
from models.sports import Sport
from models.types import Floats


def ppcf(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Maps:
    k = math.pi / (math.sqrt(3) * params.arrival_spread)
    values, share, at_position = control(
        scenes.positions,
        scenes.velocities,
        players.reaction_times(scenes, params),
        players.top_speeds(scenes, params),
        players.control_rates(scenes, sport, params),
        scenes.attacking,
        scenes.ball,
        points,
        float(params.acceleration or math.inf),
        float(params.ball_speed),
        k,
        quadrature.batches(params.slowest_rate / k),
    )
    team_value = (share * scenes.attacking).sum(1)
    absent = ~scenes.present
    share[absent] = at_position[absent] = np.nan
    return Maps(values, team_value, share, at_position)
