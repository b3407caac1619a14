"""The PBCF kernel: who first controls a ball on its way to each point.

Balls sent the same way at the same speed share the start of their integral. So the kernel follows
a fan of rays from the ball, a sector of WIDTH at a time, and reads each point off the rays round
it. That needs one ball speed, and players who are at top speed at once.
"""

from typing import Any

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.arrival import RUNNER_SIZE, SPEED, X, Y, arrival_time
from models.kernels.buffers import aligned, blocks_for, in_order, set_places, unset
from models.kernels.functions import LOG2_E, arctan2, clamp, curve, power_of_two
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import WIDTH, Lanes, any_below, full, load, maximum, sqrt, store, total
from models.kernels.runners import SURELY_TAKEN, set_runners, taken
from models.kernels.scoring import Scorer, score

MAX_SECTORS = 12
MAX_STEPS = 400
_ROW = MAX_SECTORS * WIDTH
_FINE_ROW = 2 * _ROW + 2
_BINS = 64  # of direction, in each of which the furthest point is found

# At [sectors, ray], these hold the cosine and sine of each ray of a fan.
_ANGLES = 2 * np.pi * np.arange(_ROW) / (WIDTH * np.maximum(np.arange(MAX_SECTORS + 1), 1))[:, None]
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)

# These are kept of each node, for the pass back along the rays that shares the map out.
_IN_FLIGHT, _AT_REST_ATTACK, _AT_REST_DEFENCE, _WORTH, _NODE_SIZE = range(5)


@inlined
def _steps_to(ticks: Any) -> float:
    """Step n comes after n²/(n + 1) time steps: the first are short. This is the inverse."""
    half = np.float32(0.5) * ticks
    return float(half + np.sqrt(half * half + ticks))


@inlined
def _set_reach(
    runners: Floats,
    count: int,
    grace: Floats,
    ball: Floats,
    fan: Floats,
    pace: float,
    reach: Floats,
) -> None:
    """A runner matters s metres along a sector, whose edges are `fan`, if at top speed they could
    get to its arc in time. That is where reach[0] · s² + reach[1] · s + reach[2] < 0."""
    for j in range(count):
        dx, dy = runners[j, X] - ball[0], runners[j, Y] - ball[1]
        squared = dx * dx + dy * dy
        towards = max(dx * fan[0] + dy * fan[1], dx * fan[2] + dy * fan[3])
        if dy * fan[0] >= dx * fan[1] and dy * fan[2] <= dx * fan[3]:
            towards = np.sqrt(squared)
        radius, growth = grace[j], pace * runners[j, SPEED]
        reach[0, j], reach[1, j] = 1 - growth * growth, -2 * (towards + radius * growth)
        reach[2, j] = squared - radius * radius


@inlined
def _follow(
    runners: Floats,
    count: int,
    rate: Floats,
    attack: Floats,
    reach: Floats,
    ball: Floats,
    cos: Lanes,
    sin: Lanes,
    sector: int,
    steps: int,
    stride: float,
    dt: float,
    k: float,
    linger: float,
    scorer: Scorer,
    f: int,
    active: Ints,
    hazards: Floats,
    nodes: Floats,
    surface: Floats,
) -> int:
    """March one sector by the trapezoid rule, and fill `surface` with the attack's control of a
    ball that stops at each step, times the score where it is taken. Return the last step needed.

    active[node] lists who took part, after their number, and `hazards` has their λf there.
    """
    steepness = np.float32(k * LOG2_E)
    # While the ball lingers a player's odds shrink by this on average.
    easing = np.float32(k * linger / np.expm1(k * linger) if linger else 1)
    free, won, ticks_before = full(1.0), full(0.0), 0.0
    all_before = gain_before = full(0.0)
    for step in range(steps + 1):
        node, size = np.uintp(sector * (MAX_STEPS + 2) + step), np.uintp(1)
        ticks = step * step / (step + 1)
        s = np.float32(ticks * stride)
        for j in range(count):
            active[node, size] = j
            size += np.uintp((reach[0, j] * s + reach[1, j]) * s + reach[2, j] < 0)
        active[node, 0] = size
        x, y, time = ball[0] + cos * s, ball[1] + sin * s, np.float32(ticks * dt)
        all_now = attack_now = all_rest = attack_rest = full(0.0)
        for at in range(1, size):
            own: Any = np.uintp(active[node, at])
            odds = power_of_two((arrival_time(runners, own, x, y, np.inf) - time) * steepness)
            moving, resting = 1.0 + odds, 1.0 + odds * easing
            shared = rate[own] / (moving * resting)
            hazard, rest = shared * resting, shared * moving
            store(hazards, np.intp(node) * count + at - 1, hazard)
            all_now += hazard
            attack_now += hazard * attack[own]
            all_rest += rest
            attack_rest += rest * attack[own]
        half_step, ticks_before = (ticks - ticks_before) * dt / 2, ticks
        hazard = (all_now + all_before) * half_step
        in_flight = free * taken(hazard)
        worth = score(scorer, f, x, y)
        gain = attack_now * worth
        won += in_flight * half_step * (gain + gain_before)
        free = maximum(free - in_flight * hazard, 1e-9)
        at_rest = free * taken(all_rest * linger) * linger
        store(surface, step * MAX_SECTORS + sector, won + at_rest * attack_rest * worth)
        all_before, gain_before = all_now, gain

        first = np.intp(node) * _NODE_SIZE
        store(nodes, first + _WORTH, worth)
        store(nodes, first + _IN_FLIGHT, in_flight * half_step)
        store(nodes, first + _AT_REST_ATTACK, at_rest * attack_rest / (attack_now + 1e-12))
        defence_now = maximum(all_now - attack_now, 1e-4)
        store(nodes, first + _AT_REST_DEFENCE, at_rest * (all_rest - attack_rest) / defence_now)
        if not any_below(SURELY_TAKEN, free):
            return step
    return steps


@inlined
def _share_out(
    count: int,
    attack: Floats,
    sector: int,
    last: int,
    end: int,
    active: Ints,
    hazards: Floats,
    nodes: Floats,
    pull: Floats,
    shares: Floats,
) -> None:
    """Goes back along a sector. `pull` is the weight of the points read at each node; what is
    won in flight counts for all the points beyond."""
    beyond = next_flight = full(0.0)
    for step in range(end, last, -1):
        beyond += load(pull, step * MAX_SECTORS + sector)
    for step in range(last, -1, -1):
        node = sector * (MAX_STEPS + 2) + step
        here = load(pull, step * MAX_SECTORS + sector)
        beyond += here
        flight = beyond * load(nodes, node * _NODE_SIZE + _IN_FLIGHT)
        defenders = here * load(nodes, node * _NODE_SIZE + _AT_REST_DEFENCE)
        more = here * load(nodes, node * _NODE_SIZE + _AT_REST_ATTACK) - defenders
        worth = load(nodes, node * _NODE_SIZE + _WORTH)
        defenders = (defenders + flight + next_flight) * worth
        more *= worth
        for at in range(1, active[node, 0]):
            j = np.intp(active[node, at])
            part = load(hazards, node * count + at - 1) * (defenders + more * attack[np.uintp(j)])
            store(shares, j, load(shares, j) + part)
        next_flight = flight


@inlined
def _refine(surface: Floats, step: int, rays: int, ring: Floats, fine: Floats) -> None:
    """Doubles the rays by cubic interpolation, and repeats the first at the end."""
    row, out = np.uintp(step * _ROW), np.uintp(step * _FINE_ROW)
    one, two, three = np.uintp(1), np.uintp(2), np.uintp(3)
    ring[0], ring[rays + 1], ring[rays + 2] = (
        surface[row + np.uintp(rays - 1)],
        surface[row],
        surface[row + one],
    )
    for ray in range(np.uintp(rays)):
        ring[ray + one] = surface[row + ray]
    for ray in range(np.uintp(rays)):
        near, far = ring[ray + one] + ring[ray + two], ring[ray] + ring[ray + three]
        fine[out + two * ray] = ring[ray + one]
        fine[out + two * ray + one] = np.float32(9 / 16) * near - np.float32(1 / 16) * far
    fine[out + np.uintp(2 * rays)] = fine[out + np.uintp(2 * rays + 1)] = surface[row]


@inlined
def _spread(pull: Floats, step: Any, u: Any, bearing: float, rays: int, weight: float) -> None:
    """Divide a point's weight among the four nodes round it."""
    ray = min(int(bearing), rays - 1)
    right = weight * (bearing - np.float32(ray))
    for beside, part in ((ray, weight - right), ((ray + 1) * (ray + 1 < rays), right)):
        pull[np.uintp(step * _ROW + beside)] += part - part * u
        pull[np.uintp((step + 1) * _ROW + beside)] += part * u


@kernel
def along_rays(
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
    ball_speed: float,
    time_step: float,
    fewest_sectors: int,
    sectors_a_metre: float,
) -> None:
    """Add to `values` the attack's control at each point and then, if it has the room, where each
    player stands. Add to `share` each player's sum over the points, weighted by `weights[rows]`,
    unless `weights` is empty.

    `rate` is λ, or 0 for a player who takes no part. `points` has a row for every frame, or one
    for all. All is multiplied by parts[f, 0] + parts[f, 1] · part_of(distance), and each part
    of the control by what `scorer` gives for the place where the ball then is.
    """
    frames, players = rate.shape
    cells, places = points.shape[1], values.shape[1]
    blocks, unmoved = blocks_for(places), in_order(cells)
    xs, ys, distances = aligned(blocks), aligned(blocks), aligned(blocks)
    turns, factors, weight = aligned(blocks), aligned(blocks), aligned(blocks)
    size = (MAX_STEPS + 2) * MAX_SECTORS
    surface, pull, nodes = unset(size), unset(size), unset(size * _NODE_SIZE)
    fine, ring = unset(3 * size), aligned(MAX_SECTORS + 1)
    hazards, active = unset(size * players), np.empty((size, players + 2), np.int32)
    shares, cos, sin = aligned(players), _COS.copy(), _SIN.copy()
    runners = np.empty((players, RUNNER_SIZE), np.float32)
    rates, attack, grace = aligned(players), aligned(players), aligned(players)
    order, reach = np.empty(players, np.intp), np.empty((3, players), np.float32)
    furthest, last = np.empty(_BINS, np.float32), np.empty(MAX_SECTORS, np.intp)
    fan, zero, one = np.empty(4, np.float32), np.float32(0), np.float32(1)

    for f in range(frames):
        set_places(xs, ys, points, unmoved, positions[f, : places - cells], f)
        if parts[f, 0] == 0 and parts[f, 1] == 0:
            continue
        count = set_runners(
            positions[f], velocities[f], reaction[f], speed, rate[f], attacking[f], np.inf, k,
            runners, order, rates, attack, grace, shares,
        )  # fmt: skip
        origin, out = ball[f], values[f]
        for block in range(blocks):
            dx, dy = load(xs, block) - origin[0], load(ys, block) - origin[1]
            distance = maximum(sqrt(dx * dx + dy * dy), 0.0)  # NaN becomes 0, as this indexes.
            store(distances, block, distance)
            # A turn runs from 0 to 1, starting at +x.
            store(turns, block, clamp(arctan2(0.0 - dy, 0.0 - dx) * (0.5 / np.pi) + 0.5, 0.0, 1.0))
            store(factors, block, curve(part_of, distance) * parts[f, 1] + parts[f, 0])
        for cell in range(cells if len(weights) else 0):
            weight[cell] = weights[rows[f], cell]
        furthest[:] = -1
        for place in range(places):
            own = np.uintp(np.int32(turns[place] * np.float32(_BINS)) & _BINS - 1)
            furthest[own] = max(furthest[own], distances[place])
        longest = furthest.max()
        sectors = min(max(fewest_sectors, int(np.ceil(longest * sectors_a_metre))), MAX_SECTORS)
        dt = max(time_step, longest / ball_speed / (MAX_STEPS - 2))
        rays, stride, end = sectors * WIDTH, dt * ball_speed, 0

        for sector in range(sectors):
            # A point is read off the two rays to each side of it.
            first, needed = sector * WIDTH + rays - 2, -one
            for own_bin in range(first * _BINS // rays, (first + WIDTH + 3) * _BINS // rays + 1):
                needed = max(needed, furthest[own_bin & _BINS - 1])
            last[sector] = -1
            if needed < 0:
                continue
            for edge in range(2):
                ray = sector * WIDTH + edge * (WIDTH - 1)
                fan[2 * edge], fan[2 * edge + 1] = cos[sectors, ray], sin[sectors, ray]
            _set_reach(runners, count, grace, origin, fan, 1 / ball_speed, reach)
            block = sectors * MAX_SECTORS + sector
            last[sector] = _follow(
                runners, count, rates, attack, reach, origin,
                load(cos, block), load(sin, block), sector,
                min(int(_steps_to(needed / stride)) + 1, MAX_STEPS), stride, dt,
                k, linger, scorer, f, active, hazards, nodes, surface,
            )  # fmt: skip
            end = max(end, last[sector])
        for sector in range(sectors):
            # Past its last step a sector stays as it was.
            final = full(0.0)
            if last[sector] >= 0:
                final = load(surface, last[sector] * MAX_SECTORS + sector)
            for step in range(last[sector] + 1, end + 2):
                store(surface, step * MAX_SECTORS + sector, final)
            for step in range(end + 2):
                store(pull, step * MAX_SECTORS + sector, full(0.0))
        for step in range(end + 2):
            _refine(surface, step, rays, ring, fine)

        per_metre, limit, around = np.float32(1 / stride), np.float32(end), np.float32(rays)
        for place in range(places):
            steps = min(np.float32(_steps_to(distances[place] * per_metre)), limit)
            bearing = turns[place] * around
            step, ray = int(steps), int(bearing + bearing)
            u, t = steps - np.float32(step), bearing + bearing - np.float32(ray)
            corner = np.uintp(step * _FINE_ROW + ray)
            a, b = fine[corner], fine[corner + np.uintp(1)]
            c, d = fine[corner + np.uintp(_FINE_ROW)], fine[corner + np.uintp(_FINE_ROW + 1)]
            near, far = a + t * (b - a), c + t * (d - c)
            out[place] += factors[place] * min(max(near + u * (far - near), zero), one)
            if len(weights):
                _spread(pull, step, u, bearing, rays, factors[place] * weight[place])

        for sector in range(sectors if len(weights) else 0):
            _share_out(
                count, attack, sector, last[sector], end, active, hazards, nodes, pull, shares
            )
        for j in range(count):
            share[f, order[j]] += total(load(shares, j))
