"""PBCF in its plainest form: float64, a path of its own for each point, small steps."""

import math

import numpy as np

from models.space.score import score_at
from testkit.reference import arrival, control_rates, reaction_times, top_speeds


def curve(points, distance):
    if isinstance(points, list):
        return np.interp(distance, *np.transpose(points))
    return np.full_like(distance, points)


def stepped_flight(scenes, points, params, rates, speeds, linger, steps=600, worth=None):
    """Gives each player's control (players × points) in the first scene.

    `worth` gives the weight of a touch at each of an array of places.
    """
    k, ball = math.pi / (math.sqrt(3) * params.arrival_spread), scenes.ball[0].astype(float)
    reaction = reaction_times(scenes, params) * ~scenes.holder[0]
    top = top_speeds(scenes, params)
    distance = np.linalg.norm(points - ball, axis=1)
    flight = distance / curve(speeds, distance)
    # Steps are shortest at the start, where most is decided.
    edges = np.linspace(0, 1, steps + 1) ** 2
    times = np.concatenate(
        [edges[:, None] * flight, flight + np.arange(1, 21)[:, None] * linger / 20]
    )
    middle = (times[1:] + times[:-1]) / 2
    place = ball + (points - ball) * np.minimum(middle / np.maximum(flight, 1e-12), 1)[..., None]
    hazard = np.zeros((len(rates), *middle.shape))
    for p in np.flatnonzero(rates):
        state = scenes.positions[0, p], scenes.velocities[0, p], reaction[p], top[p]
        late = arrival(*state, params.acceleration, place) - middle
        hazard[p] = rates[p] * np.diff(times, axis=0) / (1 + np.exp(np.minimum(k * late, 500)))
    each = hazard.sum(0) + 1e-300
    touches = hazard * np.exp(each - each.cumsum(0)) * -np.expm1(-each) / each
    return (touches * (worth(place) if worth else 1)).sum(1)


def stepped_pbcf(scenes, points, sport, params, worth=None):
    rates, holder = control_rates(scenes, sport, params), scenes.holder[0]
    speeds = params.pass_speed or params.ball_speed
    passed = stepped_flight(scenes, points, params, rates * ~holder, speeds, 0.1, worth=worth)
    if not holder.any():
        return passed
    alone = np.where(holder, params.control_rate_attack, rates * ~scenes.attacking[0])
    dribbled = stepped_flight(scenes, points, params, alone, params.dribble_speed, 0.1, worth=worth)
    w = curve(params.pass_weight, np.linalg.norm(points - scenes.ball[0], axis=1))
    return w * passed + (1 - w) * dribbled


def stepped_bimos(scenes, points, sport, params):
    """Gives each player's BIMOS in the first scene, with a touch credited where it happens."""

    def worth(places):
        flat = places.reshape(1, -1, 2).astype(np.float32)
        return score_at(scenes[:1], flat, sport, params).reshape(places.shape[:-1])

    return stepped_pbcf(scenes, points, sport, params, worth)
