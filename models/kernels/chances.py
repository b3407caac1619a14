"""OBSO's transition and the logistic score model, at many points."""

import numpy as np

from models.kernels.control import _aligned as aligned
from models.kernels.geometry import (
    LOG2_E,
    absolute,
    arctan2,
    blocks_for,
    clamp,
    logistic,
    power_of_two,
)
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import (
    WIDTH,
    Lanes,
    exp2,
    full,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    total,
)
from models.types import Flags, Floats, Ints

# The order of a logistic score model's coefficients.
FEATURES = (
    "intercept",
    "distance",
    "angle",
    "blockers",
    "pressure",
    "keeper_cover",
    "keeper_depth",
)

BODY = 0.3  # m: how gradually a defender's cover fades at the edge of the shot's triangle
PRESSURE_RANGE = 1.5  # m
KEEPER_REACH = 1.0  # m to each side


@kernel
def gaussian_weights(
    ball: Floats, points: Floats, spread: float, rows: Ints, scores: Floats
) -> Floats:
    """frames × points: a Gaussian round the ball that sums to one, times `scores[rows]`."""
    cells, blocks = len(points), blocks_for(len(points))
    weights = np.empty((len(ball), cells), np.float32)
    xs, ys, real, bell = aligned(blocks), aligned(blocks), aligned(blocks), aligned(blocks)
    xs[:], ys[:] = points[0, 0], points[0, 1]
    xs[:cells], ys[:cells], real[:cells] = points[:, 0], points[:, 1], 1
    lowest = aligned(1)
    for f in range(len(ball)):
        nearest = full(np.inf)
        for block in range(blocks):
            dx, dy = load(xs, block) - ball[f, 0], load(ys, block) - ball[f, 1]
            squared = dx * dx + dy * dy
            store(bell, block, squared)
            nearest = minimum(squared, nearest)
        # Measured from the nearest point, so that a ball far from all of them still sums to one.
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
def _in_the_way(
    ahead: Lanes, aside: Lanes, dx: Lanes, dy: Lanes, distance: Lanes, half_mouth: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """For a player at (dx, dy) from the shot, which goes along (ahead, aside): whether they are
    between it and the goal, their offset from its line, and the triangle's half width there."""
    along = dx * ahead + dy * aside
    between = clamp(minimum(along, distance + 1.5 - along) * 2.0, 0.0, 1.0)
    return between, absolute(dx * aside - dy * ahead), half_mouth * maximum(along, 0.0)


@kernel
def score_logits(
    points: Floats,
    direction: Ints,
    positions: Floats,
    outfield: Flags,
    keeper: Flags,
    goal_x: float,
    goal_width: float,
    is_line: bool,
    coefficients: Floats,
) -> Floats:
    """frames × points. `points` has a row for every frame, or one for all. `outfield` and
    `keeper` mark the defenders who are present."""
    frames, cells, blocks = len(direction), points.shape[1], blocks_for(points.shape[1])
    logits = np.empty((frames, cells), np.float32)
    xs, ys, row = aligned(blocks), aligned(blocks), aligned(blocks)
    for f in range(frames):
        if f < len(points):
            xs[:cells], ys[:cells] = points[f, :, 0], points[f, :, 1]
        for block in range(blocks):
            x, y = load(xs, block), load(ys, block)
            gx, gy = goal_x * direction[f] - x, 0.0 - y
            if is_line:
                gx, gy = maximum(gx * direction[f], 0.0) * direction[f], full(0.0)
            squared = gx * gx + gy * gy + 1e-12
            distance = sqrt(squared)
            angle = arctan2(absolute(gx) * goal_width, squared - goal_width**2 / 4)
            ahead, aside = gx / distance, gy / distance
            half_mouth = absolute(ahead) * (goal_width / 2) / distance
            # A keeper out of view is taken to stand on the line, in the middle.
            blockers, pressure, depth = full(0.0), full(0.0), full(0.0)
            cover = KEEPER_REACH / maximum(half_mouth * distance, KEEPER_REACH)
            for p in range(positions.shape[1]):
                if not (outfield[f, p] or keeper[f, p]):
                    continue
                dx, dy = positions[f, p, 0] - x, positions[f, p, 1] - y
                between, offset, half = _in_the_way(ahead, aside, dx, dy, distance, half_mouth)
                if keeper[f, p]:
                    half = maximum(half, 0.01)
                    covered = minimum(offset + KEEPER_REACH, half)
                    covered -= maximum(offset - KEEPER_REACH, 0.0 - half)
                    cover = between * maximum(covered, 0.0) / (2.0 * half)
                    depth = clamp(1.0 - (dx * ahead + dy * aside) / distance, 0.0, 1.0)
                else:
                    blockers += between * logistic((half + BODY - offset) * (1 / BODY))
                    pressure += power_of_two(sqrt(dx * dx + dy * dy) * (-LOG2_E / PRESSURE_RANGE))
            logit = coefficients[0] + distance * coefficients[1] + angle * coefficients[2]
            logit += blockers / (1.0 + blockers) * coefficients[3] + pressure * coefficients[4]
            store(row, block, logit + cover * coefficients[5] + depth * coefficients[6])
        for cell in range(cells):
            logits[f, cell] = row[cell]
    return logits
