"""The control models in their plainest form: float64, stepping through time.

They are slow on purpose, and share no code with the models that they check.
"""

import math

import numpy as np


def arrival(position, velocity, reaction, speed, acceleration, points):
    offset = points - (position + velocity * reaction)
    d = np.linalg.norm(offset, axis=-1)
    if acceleration is None:
        return reaction + d / speed
    w = np.clip(offset @ velocity / np.maximum(d, 1e-12), -speed, speed)
    ramp = (speed**2 - w**2) / (2 * acceleration)
    speeding_up = (np.sqrt(w**2 + 2 * acceleration * d) - w) / acceleration
    return reaction + np.where(
        d <= ramp, speeding_up, (speed - w) / acceleration + (d - ramp) / speed
    )


def top_speeds(scenes, params):
    own = {name: player.max_speed for name, player in params.players.items()}
    return np.array([own.get(name) or params.max_speed for name in scenes.player_ids], float)


def _angle(a, b):
    size = np.linalg.norm(a) * np.linalg.norm(b)
    return math.acos(np.clip(a @ b / size, -1, 1)) if size else 0.0


def reaction_times(scenes, params):
    """Gives each player's reaction time in the first scene, with the time to turn to the ball."""
    places, attacking = scenes.positions[0].astype(float), scenes.attacking[0]
    attackers = [place for place in places[attacking] if not np.isnan(place[0])]
    times = []
    for p, name in enumerate(scenes.player_ids):
        time = params.reaction_attack if attacking[p] else params.reaction_defence
        if name in params.players and params.players[name].reaction_time is not None:
            time = params.players[name].reaction_time
        velocity, to_ball = scenes.velocities[0, p].astype(float), scenes.ball[0] - places[p]
        turn = _angle(velocity, to_ball) if np.linalg.norm(velocity) >= 0.5 else 0
        if not attacking[p]:
            to_mark = min((place - places[p] for place in attackers), key=np.linalg.norm)
            turn = min(turn, _angle(to_mark, to_ball))
        times.append(time + params.turn_time * turn / math.pi)
    return np.array(times)


def _left_out(scenes, sport, params):
    """Lists who may not play the ball in the first scene, by the rules in docs/models.md."""
    places, sign = scenes.positions[0].astype(float), scenes.direction[0]
    present = [p for p, place in enumerate(places) if not np.isnan(place[0])]
    holders = [p for p in present if scenes.holder[0, p]]
    defenders = [p for p in present if not scenes.attacking[0, p]]
    if sport.name == "ultimate" and holders:
        gaps = {p: math.dist(places[p], places[holders[0]]) for p in defenders}
        nearest = min(gaps, key=gaps.get)
        return holders + [nearest] * (gaps[nearest] <= 3)
    if sport.name == "rugby" and params.offside:
        line = scenes.ball[0, 0] * sign
    elif sport.name == "soccer" and params.offside and not scenes.restart[0]:
        depths = [places[p, 0] * sign for p in defenders]
        if len(defenders) < 11 and not scenes.keeper[0, defenders].any():
            depths.append(math.inf)
        line = max(*sorted(depths)[-2:-1], scenes.ball[0, 0] * sign, 0) + 0.2
    else:
        return []
    return [p for p in present if p not in defenders + holders and places[p, 0] * sign > line]


def control_rates(scenes, sport, params):
    """Gives each player's λ in the first scene, which is 0 for one who takes no part."""
    left_out, rates = _left_out(scenes, sport, params), []
    for p, place in enumerate(scenes.positions[0]):
        if np.isnan(place[0]) or p in left_out:
            rates.append(0.0)
        elif scenes.attacking[0, p]:
            rates.append(params.control_rate_attack)
        elif scenes.keeper[0, p]:
            rates.append(params.control_rate_defence * params.keeper_factor)
        else:
            rates.append(params.control_rate_defence)
    return np.array(rates, float)


def stepped_control(arrivals, rates, flight, spread):
    """Gives each player's control at each point (players × points), by equations 2 to 4."""
    k, rates = math.pi / (math.sqrt(3) * spread), rates[:, None]
    # Nobody can control the ball long before the first player arrives.
    time = np.maximum(flight, arrivals.min(0) - 25 / k)
    won, free = np.zeros_like(arrivals), np.ones_like(flight)

    def hazards(time):
        return rates * np.exp(-np.logaddexp(0, k * (arrivals - time)))

    while free.max() > 1e-6:
        step = 0.05 / (k + hazards(time).sum(0))
        hazard = hazards(time + step / 2)
        taken = free * -np.expm1(-hazard.sum(0) * step)
        won += taken * hazard / hazard.sum(0)
        free, time = free - taken, time + step
    return won
