"""The PBCF kernel: who first controls a ball on its way to each point.

Balls sent the same way at the same speed share the start of their integral. So the kernel follows
RAYS rays from the ball, WIDTH at a time, and reads each point off the rays round it. Where the
speed depends on the distance, it does so at a few speeds (layers) and blends the two nearest.
"""

import numpy as np

from models.kernels.arrival import RUNNER_SIZE, arrival_time, set_runner
from models.kernels.control import _aligned as aligned
from models.kernels.geometry import (
    LOG2_E,
    arctan2,
    blocks_for,
    curve,
    power_of_two,
    set_places,
)
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import WIDTH, Lanes, full, load, maximum, sqrt, store, total
from models.types import Flags, Floats, Ints

RAYS = 128
SECTORS = RAYS // WIDTH
MAX_STEPS = 400
SURELY_TAKEN = 0.02  # a sector stops when its rays' chances of a free ball add up to less

_ANGLES = 2 * np.pi * np.arange(RAYS) / RAYS
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


@inlined
def _taken(hazard: Lanes) -> Lanes:
    """(1 − e^−H)/H: what each unit of a total hazard H wins."""
    hazard = maximum(hazard, 1e-6)
    # The series holds the digits that 1 − e^−H would lose for small H.
    growth = 1.0 + hazard * (0.5 + hazard * (1 / 6 + hazard * (1 / 24 + hazard * (1 / 80))))
    return growth / (1.0 + hazard * growth)


@inlined
def _follow(
    runners: Floats,
    count: int,
    rate: Floats,
    attack: Floats,
    ball_x: float,
    ball_y: float,
    cos: Lanes,
    sin: Lanes,
    sector: int,
    steps: int,
    stride: float,
    dt: float,
    acceleration: float,
    k: float,
    linger: float,
    work: Floats,
    won: Floats,
    surface: Floats,
) -> int:
    """March one sector by the trapezoid rule. For a ball that stops at each step, fill in what
    each player has `won` and the attackers' sum. Return the last step that was needed."""
    steepness = np.float32(k * LOG2_E)
    # Two Gauss-Legendre nodes cover the time for which the ball lingers.
    early, late = np.exp(-k * linger * 0.2113), np.exp(-k * linger * 0.7887)
    hazards, sums, parts, rests = 0, count, 2 * count, 3 * count
    for j in range(count):
        store(work, hazards + j, full(0.0))
        store(work, sums + j, full(0.0))
    free = full(1.0)
    for step in range(steps + 1):
        # A holder on the ball itself must still see which way it goes.
        travelled = max(step * stride, 1e-3)
        x, y = ball_x + cos * travelled, ball_y + sin * travelled
        half_step = dt / 2 if step else 0.0
        moving = resting = full(0.0)
        for j in range(count):
            arrival = arrival_time(runners, j, x, y, acceleration)
            odds = power_of_two((arrival - step * dt) * steepness)
            now, first, second = 1.0 + odds, 1.0 + odds * early, 1.0 + odds * late
            both = first * second
            shared = rate[j] / (now * both)
            hazard, rest = shared * both, shared * now * (first + second) * (linger / 2)
            part = (hazard + load(work, hazards + j)) * half_step
            store(work, hazards + j, hazard)
            store(work, parts + j, part)
            store(work, rests + j, rest)
            moving += part
            resting += rest
        in_flight = free * _taken(moving)
        free = maximum(free - in_flight * moving, 1e-9)
        at_rest, attackers = free * _taken(resting), full(0.0)
        node = step * SECTORS + sector
        for j in range(count):
            so_far = load(work, sums + j) + load(work, parts + j) * in_flight
            store(work, sums + j, so_far)
            own = so_far + load(work, rests + j) * at_rest
            store(won, node * count + j, own)
            attackers += own * attack[j]
        store(surface, node, attackers)
        if total(free) < SURELY_TAKEN:
            return step
    return steps


@inlined
def _spline(surface: Floats, step: int, ray: int, t: float) -> float:
    """Catmull-Rom, from `ray` a fraction t of the way to the next."""
    row = step * RAYS
    a, b = surface[np.uintp(row + (ray - 1 & RAYS - 1))], surface[np.uintp(row + ray)]
    c = surface[np.uintp(row + (ray + 1 & RAYS - 1))]
    d = surface[np.uintp(row + (ray + 2 & RAYS - 1))]
    half, two, three = np.float32(0.5), np.float32(2), np.float32(3)
    cubic = three * (b - c) + d - a
    return float(b + half * t * (c - a + t * (a - two * b + c - cubic + t * cubic)))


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
    standing: bool,
    acceleration: float,
    k: float,
    linger: float,
    layers: Floats,
    layer_of: Floats,
    part_of: Floats,
    parts: Floats,
    values: Floats,
    share: Floats,
) -> None:
    """Add to `values` the attack's control at each point and, if `standing`, then where each
    player stands. Add to `share` each player's sum over the points, weighted by `weights[rows]`.

    `rate` is λ, or 0 for a player who takes no part. `points` has a row for every frame, or one
    for all. `layers` has rows (ball speed, time step), and the curve `layer_of` gives a distance's
    place among them. All is multiplied by parts[f, 0] + parts[f, 1] · part_of(distance).
    """
    frames, players = rate.shape
    cells, spots = points.shape[1], positions if standing else positions[:, :0].copy()
    places = cells + spots.shape[1]
    blocks = blocks_for(places)
    xs, ys, distances = aligned(blocks), aligned(blocks), aligned(blocks)
    bearings, depths, factors = aligned(blocks), aligned(blocks), aligned(blocks)
    chosen = np.empty(places + 1, np.uintp)
    nodes = (MAX_STEPS + 2) * SECTORS
    surface, pull = aligned(nodes), aligned(nodes)
    most = max(1, (rate > 0).sum(1).max())
    raw = np.empty((nodes * most + 1) * WIDTH, np.float32)  # mostly never touched
    won = raw[(-np.intp(raw.ctypes.data) % 64) // 4 :]
    work, cos, sin = aligned(4 * players), _COS.copy(), _SIN.copy()
    runners = np.empty((players, RUNNER_SIZE), np.float32)
    rates, attack = np.empty(players, np.float32), np.empty(players, np.float32)
    order = np.empty(players, np.intp)
    furthest, last = np.empty(RAYS, np.float32), np.empty(SECTORS, np.intp)
    one = np.float32(1)

    for f in range(frames):
        set_places(xs, ys, points, spots, f)
        if parts[f, 0] == 0 and parts[f, 1] == 0:
            continue
        count = 0
        for p in range(players):
            if rate[f, p] > 0:
                set_runner(
                    runners, count, positions[f, p], velocities[f, p], reaction[f, p], speed[p]
                )
                order[count], rates[count], attack[count] = p, rate[f, p], attacking[f, p]
                count += 1
        for block in range(blocks):
            dx, dy = load(xs, block) - ball[f, 0], load(ys, block) - ball[f, 1]
            distance = sqrt(dx * dx + dy * dy)
            store(distances, block, distance)
            store(bearings, block, arctan2(dy, dx) * (RAYS / (2 * np.pi)) + RAYS)
            store(depths, block, curve(layer_of, distance))
            store(factors, block, curve(part_of, distance) * parts[f, 1] + parts[f, 0])
        weight, out = weights[rows[f]], values[f]

        for layer in range(len(layers)):
            size, here = 0, np.float32(layer)
            for place in range(places):
                chosen[size] = place
                size += abs(depths[place] - here) < np.float32(0.9999)
            if not size:
                continue
            furthest[:] = -1
            for at in range(size):
                own = np.uintp(np.intp(bearings[chosen[at]]) & RAYS - 1)
                furthest[own] = max(furthest[own], distances[chosen[at]])
            dt = max(layers[layer, 1], furthest.max() / layers[layer, 0] / (MAX_STEPS - 1))
            stride = dt * layers[layer, 0]

            for sector in range(SECTORS):
                reach = -one
                for ray in range(sector * WIDTH - 2, (sector + 1) * WIDTH + 1):
                    reach = max(reach, furthest[ray & RAYS - 1])
                last[sector] = -1
                if reach >= 0:
                    last[sector] = _follow(
                        runners, count, rates, attack, ball[f, 0], ball[f, 1],
                        load(cos, sector), load(sin, sector), sector,
                        min(int(reach / stride) + 1, MAX_STEPS), stride, dt,
                        acceleration, k, linger, work, won, surface,
                    )  # fmt: skip
            # Past its last step a sector stays as it was.
            end = last.max()
            for sector in range(SECTORS):
                if last[sector] >= 0:
                    for step in range(end + 2):
                        store(pull, step * SECTORS + sector, full(0.0))
                    final = load(surface, last[sector] * SECTORS + sector)
                    for step in range(last[sector] + 1, end + 2):
                        store(surface, step * SECTORS + sector, final)

            per_metre, limit = np.float32(1 / stride), np.float32(end)
            for at in range(size):
                place = chosen[at]
                out_by = min(distances[place] * per_metre, limit)
                step, whole = np.intp(out_by), np.intp(bearings[place])
                u, t = out_by - np.float32(step), bearings[place] - np.float32(whole)
                ray = whole & RAYS - 1
                near = np.float32(_spline(surface, step, ray, t))
                far = np.float32(_spline(surface, step + 1, ray, t))
                factor = factors[place] * (one - abs(depths[place] - here))
                out[place] += factor * min(max(near + u * (far - near), np.float32(0)), one)
                if place < cells:
                    # The transpose of the reading: how much each node counts in the shares.
                    outer = factor * weight[place] * u
                    inner = factor * weight[place] - outer
                    left = np.uintp(step * RAYS + ray)
                    right = np.uintp(step * RAYS + (ray + 1 & RAYS - 1))
                    pull[left] += inner - inner * t
                    pull[right] += inner * t
                    pull[left + np.uintp(RAYS)] += outer - outer * t
                    pull[right + np.uintp(RAYS)] += outer * t

            for j in range(count):
                store(work, j, full(0.0))
            for sector in range(SECTORS):
                if last[sector] < 0:
                    continue
                counted = full(0.0)
                for step in range(end + 1, -1, -1):
                    node = step * SECTORS + sector
                    counted += load(pull, node)
                    if step <= last[sector]:
                        for j in range(count):
                            store(work, j, load(work, j) + load(won, node * count + j) * counted)
                        counted = full(0.0)
            for j in range(count):
                share[f, order[j]] += total(load(work, j))
