"""The `pass` model: a pass gets past the defenders, and a teammate controls it where it lands."""

from dataclasses import replace

import numpy as np

from models.domain.params import Params
from models.domain.scenes import Maps, Scenes
from models.domain.sport import Sport
from models.domain.types import Floats
from models.space import players
from models.space.flight import Flights
from models.space.model import map_model
from models.space.ppcf import weighted_control
from models.space.score import NO_SURFACES


def _without_passer(sport: Sport) -> Sport:
    return replace(
        sport, left_out=lambda scenes, params: sport.left_out(scenes, params) | scenes.holder
    )


def _no_error(scenes: Scenes, places: Floats, params: Params) -> Floats:
    """Gives the chance of no unforced error on the way."""
    return np.exp(np.sqrt(scenes.squared_distance(places)) * np.float32(-params.pass_error))


def _arrives(
    scenes: Scenes, points: Floats, sport: Sport, params: Params, standing: bool
) -> Floats:
    """Only defenders can stop the ball on its way, so a teammate there adds nothing."""
    cells, defending = points.shape[1], ~scenes.attacking
    flights = Flights.to(scenes, points, NO_SURFACES, params, standing)
    rates = players.control_rates(scenes, sport, params) * defending
    flights.add(rates * np.float32(params.interception), defending, params.ball_speed, linger=0.0)
    arrives = flights.values
    arrives *= np.float32(params.lofted - 1)
    arrives += 1
    if params.pass_error:
        arrives[:, :cells] *= _no_error(scenes, points, params)
        if standing:
            arrives[:, cells:] *= _no_error(scenes, scenes.positions, params)
    return arrives


def _floored(control: Floats, params: Params) -> Floats:
    if not params.pass_floor:
        return control
    return control + (1 - control) * np.float32(params.pass_floor)


@map_model("pass", "Pass success", "Chance that a pass is completed there", control="pass")
def pass_map(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Maps:
    cells, arrives = len(points), _arrives(scenes, points[None], sport, params, standing=True)
    mean = arrives[:, :cells] / np.float32(cells)
    maps = weighted_control(scenes, points[None], mean, _without_passer(sport), params)
    values = _floored(maps.values, params)
    values *= arrives[:, :cells]
    # What the floor adds goes to the attackers in proportion to what they win.
    team_value, kept = values.mean(1), np.float32(1 - params.pass_floor)
    growth = team_value / np.maximum(maps.team_value, 1e-30)
    share = maps.share * np.where(scenes.attacking, growth[:, None], kept)
    return Maps(values, team_value, share, _floored(maps.at_position, params) * arrives[:, cells:])


def ppcf_at(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Floats:
    """Gives PPCF at each frame's own points (frames × n × 2)."""
    unweighted = np.zeros((1, points.shape[1]), np.float32)
    return weighted_control(scenes, points, unweighted, sport, params, standing=False).values


def pass_at(scenes: Scenes, points: Floats, sport: Sport, params: Params) -> Floats:
    """Gives the chance of completion at each frame's own points (frames × n × 2)."""
    control = ppcf_at(scenes, points, _without_passer(sport), params)
    return _floored(control, params) * _arrives(scenes, points, sport, params, standing=False)
