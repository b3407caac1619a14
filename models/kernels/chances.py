"""OBSO's transition and the logistic score model, at many points."""

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.buffers import aligned, blocks_for, in_order, set_places
from models.kernels.functions import LOG2_E, absolute, arctan2, clamp, logistic, power_of_two
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import (
    WIDTH,
    Lanes,
    any_below,
    exp2,
    full,
    load,
    log2,
    maximum,
    minimum,
    sqrt,
    store,
    total,
)

# This is the order of a logistic score model's coefficients.
FEATURES = ("intercept", "distance", "angle", "open_goal", "goal_side", "pressure")

# A shot is tried along SHOT_LINES lines across the goal. Someone in its way stops BLOCKS of them,
# out to a reach that fades over an edge. A keeper reaches further with more time to dive.
SHOT_LINES = 7
BLOCKS = 0.9
REACH = 0.5  # m
EDGE = 0.2  # m
KEEPER_REACH = 0.8  # m
KEEPER_EDGE = 0.4  # m
DIVE = 0.1  # m for each metre from the shot
BEHIND_LINE = 1.5  # m behind the goal at which someone may still have been placed in error
LEAST_OPENING = 0.005  # radians
PRESSURE_RANGE = 1.5  # m


@kernel
def gaussian_weights(
    ball: Floats, points: Floats, spread: float, rows: Ints, scores: Floats
) -> Floats:
    """Gives frames × points: a Gaussian round the ball that sums to one, times `scores[rows]`."""
    cells, blocks = len(points), blocks_for(len(points))
    weights = np.empty((len(ball), cells), np.float32)
    xs, ys, real, bell = aligned(blocks), aligned(blocks), aligned(blocks), aligned(blocks)
    for lane in range(blocks * WIDTH):
        cell = min(lane, cells - 1)
        xs[lane], ys[lane], real[lane] = points[cell, 0], points[cell, 1], lane < cells
    lowest = aligned(1)
    for f in range(len(ball)):
        nearest = full(np.inf)
        for block in range(blocks):
            dx, dy = load(xs, block) - ball[f, 0], load(ys, block) - ball[f, 1]
            squared = dx * dx + dy * dy
            store(bell, block, squared)
            nearest = minimum(squared, nearest)
        # Measuring from the nearest point keeps the sum at one for a ball far from them all.
        store(lowest, 0, nearest)
        least, mass = lowest[0], full(0.0)
        for lane in range(WIDTH):
            least = min(least, lowest[lane])
        for block in range(blocks):
            exponent = (least - load(bell, block)) * (LOG2_E / (2 * spread * spread))
            height = exp2(maximum(exponent, -40.0)) * load(real, block)
            store(bell, block, height)
            mass += height
        scale, score, out = np.float32(1) / total(mass), scores[rows[f]], weights[f]
        for cell in range(cells):
            out[cell] = bell[cell] * scale * score[cell]
    return weights


@inlined
def _unblocked(x: Lanes, y: Lanes, gx: Lanes, gy: Lanes, defenders: Floats, count: int) -> Lanes:
    """Gives the chance that a shot from (x, y) along (gx, gy) meets nobody. A row of `defenders`
    is x, y and whether they keep goal."""
    length = sqrt(gx * gx + gy * gy + 1e-12)
    ahead, aside, clear = gx / length, gy / length, full(1.0)
    for d in range(count):
        dx, dy = defenders[d, 0] - x, defenders[d, 1] - y
        along, offset = dx * ahead + dy * aside, absolute(dx * aside - dy * ahead)
        between = clamp(minimum(along, length + BEHIND_LINE - along) * 2.0, 0.0, 1.0)
        if defenders[d, 2]:
            within = (KEEPER_REACH + along * DIVE - offset) * (1 / KEEPER_EDGE)
        else:
            within = (REACH - offset) * (1 / EDGE)
        if any_below(-8.0, minimum(within, between * 1e6 - 9.0)):
            clear *= 1.0 - between * logistic(within) * BLOCKS
    return clear


@inlined
def _cover_and_pressure(
    x: Lanes, y: Lanes, gx: Lanes, gy: Lanes, defenders: Floats, count: int
) -> tuple[Lanes, Lanes]:
    """Counts the outfield defenders nearer the goal, and how closely those in front press."""
    distance = sqrt(gx * gx + gy * gy + 1e-12)
    goal_side = pressure = full(0.0)
    for d in range(count):
        if not defenders[d, 2]:
            dx, dy = defenders[d, 0] - x, defenders[d, 1] - y
            nearer = distance - sqrt((gx - dx) * (gx - dx) + (gy - dy) * (gy - dy))
            goal_side += clamp(nearer + 0.5, 0.0, 1.0)
            in_front = clamp((dx * gx + dy * gy) / distance * 2.0 + 0.5, 0.0, 1.0)
            closeness = power_of_two(sqrt(dx * dx + dy * dy) * (-LOG2_E / PRESSURE_RANGE))
            pressure += in_front * closeness
    return goal_side, pressure


@kernel
def score_logits(
    points: Floats,
    direction: Ints,
    positions: Floats,
    defending: Flags,
    keeper: Flags,
    has_keeper: bool,
    goal_x: float,
    goal_width: float,
    is_line: bool,
    coefficients: Floats,
) -> Floats:
    """Gives frames × points. `points` has a row for every frame, or one for all. `defending`
    marks the defenders who are present."""
    frames, cells, blocks = len(direction), points.shape[1], blocks_for(points.shape[1])
    logits = np.empty((frames, cells), np.float32)
    xs, ys, row, order = aligned(blocks), aligned(blocks), aligned(blocks), in_order(cells)
    defenders = np.empty((positions.shape[1] + 1, 3), np.float32)
    for f in range(frames):
        set_places(xs, ys, points, order, positions[f, :0], f)
        count, keeper_seen = 0, False
        for p in range(positions.shape[1]):
            if defending[f, p]:
                defenders[count, 0], defenders[count, 1] = positions[f, p, 0], positions[f, p, 1]
                defenders[count, 2] = keeper[f, p]
                count, keeper_seen = count + 1, keeper_seen or keeper[f, p]
        # A keeper who is out of view is taken to be in the middle of the goal.
        if has_keeper and not keeper_seen:
            defenders[count, 0], defenders[count, 1], defenders[count, 2] = (
                goal_x * direction[f],
                0,
                1,
            )
            count += 1
        for block in range(blocks):
            x, y = load(xs, block), load(ys, block)
            gx, gy = goal_x * direction[f] - x, 0.0 - y
            if is_line:
                gx, gy = maximum(gx * direction[f], 0.0) * direction[f], full(0.0)
            squared = gx * gx + gy * gy + 1e-12
            distance = sqrt(squared)
            angle = arctan2(absolute(gx) * goal_width, squared - goal_width**2 / 4)
            logit = coefficients[0] + distance * coefficients[1] + angle * coefficients[2]
            if coefficients[3]:
                clear = full(0.0)
                for line in range(SHOT_LINES):
                    across = goal_width * ((line + 0.5) / SHOT_LINES - 0.5)
                    clear += _unblocked(x, y, gx, gy + across, defenders, count)
                # A line subtends no angle, so there only the clear share counts.
                opening = clear * (1 / SHOT_LINES) * (full(1.0) if is_line else maximum(angle, 0.0))
                logit += log2(opening + LEAST_OPENING) * (coefficients[3] / LOG2_E)
            if coefficients[4] or coefficients[5]:
                goal_side, pressure = _cover_and_pressure(x, y, gx, gy, defenders, count)
                logit += log2(1.0 + goal_side) * (coefficients[4] / LOG2_E)
                logit += pressure * coefficients[5]
            store(row, block, logit)
        for cell in range(cells):
            logits[f, cell] = row[cell]
    return logits
