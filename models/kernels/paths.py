"""PBCF by following the ball to each point on a path of its own, WIDTH paths at a time.

With a finite acceleration, a player's arrival time jumps at the place where their drift ends, and
no fixed steps or rays can follow that. Here each path shortens its steps as it nears such a place.
"""

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.arrival import RUNNER_SIZE, SPEED, X, Y, arrival_time
from models.kernels.buffers import aligned, blocks_for, set_places
from models.kernels.functions import LOG2_E, curve, power_of_two
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import (
    Lanes,
    any_below,
    full,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    total,
    where_below,
)
from models.kernels.runners import SURELY_TAKEN, set_runners, taken
from models.kernels.scoring import Scorer, score

# These trade time for accuracy.
_CHANGE = 1.7  # the most that a logit may change by in a step, as the ball closes on a player
_HAZARD = 0.8  # a step is at most this over √(kλ)
_CAUTION = 0.33  # and this share of the way to the nearest end of a drift,
_SHORTEST = 0.05  # unless it would then be under this over λ
_EASE = 1.5  # steps grow by up to 1 + 1/_EASE as the ball is taken, since errors then count less
_SLIGHT = 0.001  # a step in which less is taken keeps the last score
_SHADOWED = 0.4  # on the longest step if the score sees players, as it then has sharp edges
_FAR = 1e6  # m: where a ball that is done with is put, so that it draws in no player


@inlined
def _in_reach(
    runners: Floats, count: int, grace: Floats, x: Lanes, y: Lanes, time: Lanes, active: Ints
) -> int:
    """List those who at top speed could be near enough any of the balls to matter."""
    size = 0
    for j in range(count):
        dx, dy = x - runners[j, X], y - runners[j, Y]
        radius = time * runners[j, SPEED] + grace[j]
        active[np.uintp(size)] = j
        size += any_below(dx * dx + dy * dy, radius * radius)
    return size


@inlined
def _follow(
    runners: Floats,
    count: int,
    rate: Floats,
    attack: Floats,
    grace: Floats,
    ball: Floats,
    vx: Lanes,
    vy: Lanes,
    flight: Lanes,
    linger: float,
    longest: Lanes,
    shortest: float,
    caution: Lanes,
    acceleration: float,
    k: float,
    weight: Lanes,
    scorer: Scorer,
    f: int,
    active: Ints,
    hazards: Floats,
    shares: Floats,
) -> Lanes:
    """Gives the attack's control by the midpoint rule, and adds each player's to `shares`."""
    steepness, end = np.float32(k * LOG2_E), flight + linger
    time, free, won, gap = full(0.0), full(1.0), full(0.0), np.float32(_FAR)
    for j in range(count):
        gap = min(gap, np.hypot(runners[j, X] - ball[0], runners[j, Y] - ball[1]))
    room = caution * gap
    worth = full(0.0)
    is_first = True
    while any_below(time, end):
        ease = (1.0 + _EASE) / (free + _EASE)
        in_flight = minimum(maximum(room, shortest), longest) * ease
        until = where_below(time, flight, minimum(time + in_flight, flight), time + longest * ease)
        dt = maximum(minimum(until, end) - time, 0.0)
        middle = time + dt * 0.5
        flown = minimum(middle, flight)
        x, y = where_below(time, end, ball[0] + vx * flown, _FAR), ball[1] + vy * flown
        size = _in_reach(runners, count, grace, x, y, middle, active)
        everyone = attackers = full(0.0)
        nearest, now = full(_FAR), middle * -steepness
        for at in range(size):
            j = active[at]
            dx, dy = x - runners[j, X], y - runners[j, Y]
            nearest = minimum(dx * dx + dy * dy, nearest)
            odds = power_of_two(arrival_time(runners, j, x, y, acceleration) * steepness + now)
            hazard = rate[j] / (1.0 + odds)
            store(hazards, at, hazard)
            everyone += hazard
            attackers += hazard * attack[j]
        each = free * taken(everyone * dt) * dt
        free -= each * everyone
        if is_first or any_below(_SLIGHT, each * everyone):
            worth = score(scorer, f, x, y)
        is_first = False
        each *= worth
        won += each * attackers
        each *= weight
        for at in range(size):
            store(shares, active[at], load(shares, active[at]) + load(hazards, at) * each)
        time = where_below(SURELY_TAKEN, free, maximum(until, time), end)
        room = sqrt(nearest) * caution
    return won


@kernel
def along_paths(
    positions: Floats,
    velocities: Floats,
    reaction: Floats,
    speed: Floats,
    rate: Floats,
    attacking: Flags,
    ball: Floats,
    points: Floats,
    rows: Ints,
    weights: Floats,
    scorer: Scorer,
    k: float,
    linger: float,
    part_of: Floats,
    parts: Floats,
    values: Floats,
    share: Floats,
    tiling: Ints,
    acceleration: float,
    speed_of: Floats,
) -> None:
    """Does what `along_rays` does, for any acceleration and a ball speed that varies."""
    frames, players = rate.shape
    cells, places = points.shape[1], values.shape[1]
    blocks = blocks_for(places)
    xs, ys, weight, surface = aligned(blocks), aligned(blocks), aligned(blocks), aligned(blocks)
    hazards, shares = aligned(players), aligned(players)
    runners = np.empty((players, RUNNER_SIZE), np.float32)
    rates, attack, grace = aligned(players), aligned(players), aligned(players)
    order, active = np.empty(players, np.intp), np.empty(players + 1, np.uintp)

    for f in range(frames):
        set_places(xs, ys, points, tiling, positions[f, : places - cells], f)
        if parts[f, 0] == 0 and parts[f, 1] == 0:
            continue
        count = set_runners(
            positions[f], velocities[f], reaction[f], speed, rate[f], attacking[f], acceleration, k,
            runners, order, rates, attack, grace, shares,
        )  # fmt: skip
        for cell in range(cells if len(weights) else 0):
            weight[cell] = weights[rows[f], tiling[cell]]
        quickest, slowest = max(rate[f].max(), 1), speed.min()
        for_hazard = _HAZARD / np.sqrt(k * quickest)
        if len(scorer.near):
            for_hazard *= _SHADOWED
        for block in range(blocks):
            dx, dy = load(xs, block) - ball[f, 0], load(ys, block) - ball[f, 1]
            distance = maximum(sqrt(dx * dx + dy * dy), 1e-6)
            pace = 1.0 / curve(speed_of, distance)
            flight, part = distance * pace, curve(part_of, distance) * parts[f, 1] + parts[f, 0]
            longest = minimum(pace / (pace + 1 / slowest) * (_CHANGE / k), for_hazard)
            won = _follow(
                runners, count, rates, attack, grace, ball[f], dx / flight, dy / flight, flight,
                linger, longest, _SHORTEST / quickest, pace * _CAUTION, acceleration, k,
                load(weight, block) * part, scorer, f, active, hazards, shares,
            )  # fmt: skip
            store(surface, block, won * part)
        for place in range(places):
            values[f, tiling[place] if place < cells else place] += surface[place]
        for j in range(count):
            share[f, order[j]] += total(load(shares, j))
