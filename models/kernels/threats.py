"""The log-odds of threat at many points. `ThreatModel` says what each feature means."""

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.buffers import aligned, blocks_for, in_order, set_places
from models.kernels.functions import LOG2_E, absolute, arctan2, clamp, logistic, power_of_two
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import Lanes, full, load, log2, maximum, sqrt, store

# This is the order of a threat model's coefficients.
FEATURES = (
    *("intercept", "box_attackers", "advance", "standing", "unseen"),
    *("distance", "angle", "wide", "over_line", "corner", "goal_side", "in_front", "block"),
    *("forward", "backward"),
)
_INTERCEPT, _BOX_ATTACKERS, _ADVANCE, _STANDING, _UNSEEN = range(5)
_DISTANCE, _ANGLE, _WIDE, _OVER_LINE, _CORNER, _GOAL_SIDE, _IN_FRONT, _BLOCK = range(5, 13)
_FORWARD, _BACKWARD = range(13, 15)

DRIFT = 0.7  # s for which everyone keeps their velocity before anything is measured

# These are metres on a pitch of USUAL_LENGTH, and grow or shrink with the pitch.
USUAL_LENGTH = 105.0
BOX = 20.0  # from the goal
BOX_EDGE = 4.0
LEVEL = 6.0  # A defender goes from beaten to goal-side over twice this distance.
FRONT = 3.5  # from the ball to the middle of the space in front of it
FRONT_RADIUS = 8.0
CORNER_RADIUS = 15.0
LONG_PASS = 20.0
BLOCK_DEPTH = 25.0


@inlined
def _from_goal(x: float, y: float, goal_x: float, is_line: bool) -> float:
    return max(goal_x - x, 0.0) if is_line else float(np.sqrt((goal_x - x) ** 2 + y * y))


@inlined
def _defence(
    x: Lanes, y: Lanes, distance: Lanes, defenders: Floats, count: int, unit: float
) -> tuple[Lanes, Lanes]:
    """Counts the defenders nearer the goal than `distance`, and those around (x, y). A row of
    `defenders` is x, y and the distance from the goal."""
    goal_side = around = full(0.0)
    slope, spread = 1 / (2 * LEVEL * unit), 1 / (FRONT_RADIUS * unit) ** 2
    for d in range(count):
        step = clamp((distance - defenders[d, 2]) * slope + 0.5, 0.0, 1.0)
        goal_side += step * step * (3.0 - step * 2.0)
        dx, dy = x - defenders[d, 0], y - defenders[d, 1]
        near = maximum(1.0 - (dx * dx + dy * dy) * spread, 0.0)
        around += near * near * near
    return goal_side, around


@kernel
def threat_logits(
    points: Floats,
    ball: Floats,
    direction: Ints,
    positions: Floats,
    velocities: Floats,
    attacking: Flags,
    keeper: Flags,
    restart: Flags,
    team_size: int,
    length: float,
    width: float,
    goal_x: float,
    goal_width: float,
    is_line: bool,
    weights: Floats,
) -> Floats:
    """Gives frames × points. `points` has a row for every frame, or one for all."""
    frames, cells, blocks = len(ball), points.shape[1], blocks_for(points.shape[1])
    logits = np.empty((frames, cells), np.float32)
    xs, ys, row, order = aligned(blocks), aligned(blocks), aligned(blocks), in_order(cells)
    defenders = np.empty((positions.shape[1], 3), np.float32)
    unit = length / USUAL_LENGTH
    for f in range(frames):
        set_places(xs, ys, points, order, positions[f, :0], f)
        sign = np.float32(direction[f])
        count, attackers, seen = 0, 0, 0
        whole, advance, motion, middle = weights[_INTERCEPT] + 0.0, 0.0, 0.0, 0.0
        for p in range(positions.shape[1]):
            if np.isnan(positions[f, p, 0]):
                continue
            seen += 1
            vx, vy = velocities[f, p, 0] * sign, velocities[f, p, 1]
            motion += abs(vx) + abs(vy)
            if keeper[f, p]:
                continue
            own_x, own_y = positions[f, p, 0] * sign + vx * DRIFT, positions[f, p, 1] + vy * DRIFT
            away = _from_goal(own_x, own_y, goal_x, is_line)
            if attacking[f, p]:
                whole += weights[_BOX_ATTACKERS] / (1 + np.exp((away / unit - BOX) / BOX_EDGE))
                advance += vx
                attackers += 1
            else:
                middle += own_x
                defenders[count, 0], defenders[count, 1], defenders[count, 2] = own_x, own_y, away
                count += 1
        middle = middle / count if count else goal_x
        whole += weights[_ADVANCE] * advance / max(attackers, 1)
        whole += weights[_STANDING] / (1 + motion)
        whole += weights[_UNSEEN] * min(max(1 - seen / (2 * team_size), 0.0), 0.5)
        now = _from_goal(ball[f, 0] * sign, ball[f, 1], goal_x, is_line)

        for block in range(blocks):
            x, y = load(xs, block) * sign, load(ys, block)
            gx, gy = goal_x - x, 0.0 - y
            logit = full(whole)
            if is_line:
                logit += logistic(gx * (-1 / unit)) * weights[_OVER_LINE]
                gx, gy = maximum(gx, 0.0), full(0.0)
            squared = gx * gx + gy * gy + 1e-12
            distance = sqrt(squared)
            angle = arctan2(absolute(gx) * goal_width, squared - goal_width**2 / 4)
            logit += distance * weights[_DISTANCE] + angle * weights[_ANGLE]
            logit += y * y * (weights[_WIDE] * 4 / width**2)
            if restart[f]:
                dx, dy = length / 2 - x, width / 2 - absolute(y)
                nearness = (dx * dx + dy * dy) * (-LOG2_E / (CORNER_RADIUS * unit) ** 2)
                logit += power_of_two(nearness) * weights[_CORNER]
            # The space in front shrinks towards the goal, so that it never lies beyond it.
            ahead = FRONT * unit / (distance + FRONT * unit * 0.5)
            goal_side, in_front = _defence(
                x + gx * ahead, y + gy * ahead, distance, defenders, count, unit
            )
            logit += log2(1.0 + goal_side) * (weights[_GOAL_SIDE] / LOG2_E)
            logit += in_front * weights[_IN_FRONT]
            beyond = (x - middle) * (1 / (BLOCK_DEPTH * unit))
            logit += beyond / sqrt(beyond * beyond + 1.0) * weights[_BLOCK]
            gain = (now - distance) * (1 / (LONG_PASS * unit))
            logit += maximum(gain, 0.0) * weights[_FORWARD]
            logit += maximum(0.0 - gain, 0.0) * weights[_BACKWARD]
            store(row, block, logit)
        for cell in range(cells):
            logits[f, cell] = row[cell]
    return logits
