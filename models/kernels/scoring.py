"""The chance of scoring from a place, for a whole map or inside another kernel."""

from typing import NamedTuple

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.buffers import aligned, blocks_for, in_order, set_places
from models.kernels.functions import LOG2_E, absolute, arctan2, clamp, curve, logistic, power_of_two
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import (
    WIDTH,
    Lanes,
    any_below,
    full,
    load,
    log2,
    maximum,
    minimum,
    sqrt,
    store,
)

# This is the order of a logistic score model's coefficients.
FEATURES = ("intercept", "distance", "angle", "open_goal", "goal_side", "pressure")

# A shot is tried along SHOT_LINES lines across the goal. Someone in its way stops BLOCKS of them,
# out to a reach that fades over an edge. A keeper reaches further with more time to dive.
SHOT_LINES = 7
BLOCKS = 0.9
REACH = 0.5  # m
EDGE = 0.2  # m
FADED = 8.0  # edges beyond the reach, where nothing is stopped
KEEPER_REACH = 0.8  # m
KEEPER_EDGE = 0.4  # m
DIVE = 0.1  # m for each metre from the shot
BEHIND_LINE = 1.5  # m behind the goal at which someone may still have been placed in error
LEAST_OPENING = 0.005  # radians
PRESSURE_RANGE = 1.5  # m

# These are the forms of a `Scorer`. LOGIT is a logistic model without its last step.
CERTAIN, LOGISTIC, LOGIT, CURVE, GRID = range(5)


class Scorer(NamedTuple):
    """This is a score model with the frames that it is asked about. One thread uses it."""

    form: int
    numbers: Floats  # one row of coefficients, a curve's points, or a grid
    direction: Ints
    defenders: Floats  # These two are what `list_defenders` gives.
    counts: Ints
    goal_x: float
    goal_width: float
    is_line: bool
    length: float
    width: float
    scratch: Floats  # two blocks
    near: Floats  # room for one frame's defenders


# This is 1 everywhere, in any number of frames.
UNSCORED = Scorer(
    form=CERTAIN,
    numbers=np.empty((0, 0), np.float32),
    direction=np.empty(0, np.int8),
    defenders=np.empty((0, 0, 3), np.float32),
    counts=np.empty(0, np.intp),
    goal_x=0.0,
    goal_width=0.0,
    is_line=False,
    length=0.0,
    width=0.0,
    scratch=np.empty(0, np.float32),
    near=np.empty((0, 3), np.float32),
)


@kernel
def list_defenders(
    positions: Floats, defending: Flags, keeper: Flags, goal_x: Floats, has_keeper: bool
) -> tuple[Floats, Ints]:
    """Gives each frame's `defending` players, as rows of x, y and whether they keep goal, and
    their number. A keeper who is out of view is taken to be in the middle of the goal."""
    frames, players = defending.shape
    defenders, counts = np.zeros((frames, players + 1, 3), np.float32), np.zeros(frames, np.intp)
    for f in range(frames):
        keeper_seen = False
        for p in range(players):
            if defending[f, p]:
                row = defenders[f, counts[f]]
                row[0], row[1], row[2] = positions[f, p, 0], positions[f, p, 1], keeper[f, p]
                counts[f] += 1
                keeper_seen |= keeper[f, p]
        if has_keeper and not keeper_seen:
            defenders[f, counts[f], 0], defenders[f, counts[f], 2] = goal_x[f], 1
            counts[f] += 1
    return defenders, counts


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
        if any_below(-FADED, minimum(within, between * 1e6 - FADED - 1)):
            clear *= 1.0 - between * logistic(within) * BLOCKS
    return clear


@inlined
def _in_the_way(x: Lanes, y: Lanes, gx: Lanes, gy: Lanes, scorer: Scorer, f: int) -> int:
    """Copies to `scorer.near` the defenders who may block any of the shots, and counts them."""
    length = sqrt(gx * gx + gy * gy + 1e-12)
    ahead, aside, half = gx / length, gy / length, scorer.goal_width / 2
    # This is the most that a shot strays from the middle line, for each metre along that line.
    widening = half / maximum(length - half, 1e-3)
    defenders, near, count = scorer.defenders[f], scorer.near, 0
    for d in range(scorer.counts[f]):
        dx, dy = defenders[d, 0] - x, defenders[d, 1] - y
        along, offset = dx * ahead + dy * aside, absolute(dx * aside - dy * ahead)
        margin = (REACH + FADED * EDGE) * (1.0 + widening)
        outside = maximum(offset - maximum(along, 0.0) * widening, 0.0 - along)
        for column in range(3):
            near[count, column] = defenders[d, column]
        count += any_below(outside, margin) or defenders[d, 2] > 0
    return count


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


@inlined
def _from_grid(scorer: Scorer, x: Lanes, y: Lanes) -> Lanes:
    """Interpolates bilinearly between the cells' centres, for an attack towards +x."""
    grid, scratch = scorer.numbers, scorer.scratch
    rows, columns = grid.shape
    store(scratch, 0, clamp(x * (columns / scorer.length) + (columns - 1) / 2, 0.0, columns - 1))
    store(scratch, 1, clamp(y * (rows / scorer.width) + (rows - 1) / 2, 0.0, rows - 1))
    for lane in range(WIDTH):
        left, low = np.uintp(scratch[lane]), np.uintp(scratch[WIDTH + lane])
        u, v = scratch[lane] - np.float32(left), scratch[WIDTH + lane] - np.float32(low)
        right, high = left + np.uintp(u > 0), low + np.uintp(v > 0)
        below = grid[low, left] + u * (grid[low, right] - grid[low, left])
        above = grid[high, left] + u * (grid[high, right] - grid[high, left])
        scratch[lane] = below + v * (above - below)
    return load(scratch, 0)


@inlined
def score(scorer: Scorer, f: int, x: Lanes, y: Lanes) -> Lanes:
    """Gives the chance of scoring from (x, y) in frame f."""
    if scorer.form == CERTAIN:
        return full(1.0)
    direction, goal_width = np.float32(scorer.direction[f]), scorer.goal_width
    if scorer.form == GRID:
        return _from_grid(scorer, x * direction, y * direction)
    gx, gy = scorer.goal_x * direction - x, 0.0 - y
    if scorer.is_line:
        gx, gy = maximum(gx * direction, 0.0) * direction, full(0.0)
    squared = gx * gx + gy * gy + 1e-12
    distance = sqrt(squared)
    if scorer.form == CURVE:
        return curve(scorer.numbers, distance)
    coefficients = scorer.numbers[0]
    angle = arctan2(absolute(gx) * goal_width, squared - goal_width**2 / 4)
    logit = coefficients[0] + distance * coefficients[1] + angle * coefficients[2]
    if coefficients[3]:
        clear, count = full(0.0), _in_the_way(x, y, gx, gy, scorer, f)
        for line in range(SHOT_LINES):
            across = goal_width * ((line + 0.5) / SHOT_LINES - 0.5)
            clear += _unblocked(x, y, gx, gy + across, scorer.near, count)
        # A line subtends no angle, so there only the clear share counts.
        opening = clear * (1 / SHOT_LINES) * (full(1.0) if scorer.is_line else maximum(angle, 0.0))
        logit += log2(opening + LEAST_OPENING) * (coefficients[3] / LOG2_E)
    if coefficients[4] or coefficients[5]:
        cover, pressure = _cover_and_pressure(x, y, gx, gy, scorer.defenders[f], scorer.counts[f])
        logit += log2(1.0 + cover) * (coefficients[4] / LOG2_E) + pressure * coefficients[5]
    return logit if scorer.form == LOGIT else logistic(logit)


@kernel
def scores(scorer: Scorer, points: Floats) -> Floats:
    """Gives frames × points. `points` has a row for every frame, or one for all."""
    frames, cells, blocks = len(scorer.direction), points.shape[1], blocks_for(points.shape[1])
    values = np.empty((frames, cells), np.float32)
    xs, ys, row, order = aligned(blocks), aligned(blocks), aligned(blocks), in_order(cells)
    no_spots = np.empty((0, 2), np.float32)
    for f in range(frames):
        set_places(xs, ys, points, order, no_spots, f)
        for block in range(blocks):
            store(row, block, score(scorer, f, load(xs, block), load(ys, block)))
        for cell in range(cells):
            values[f, cell] = row[cell]
    return values
