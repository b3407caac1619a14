"""The pass model: its features of each option, which no mirroring changes, and its log-odds."""

import numpy as np

from models.domain.types import Flags, Floats, Ints
from models.kernels.buffers import aligned, blocks_for
from models.kernels.functions import LOG2_E, absolute, clamp, logistic, power_of_two
from models.kernels.jit import inlined, kernel
from models.kernels.lanes import WIDTH, Lanes, full, load, log2, maximum, minimum, sqrt, store

LEAD = 0.7  # s: a pass is aimed at where its receiver will be by then, and defenders move as long

# "Along" and "across" are relative to the pass. Distances are in metres and speeds in m/s, and
# "log" is ln(1 + distance).
FEATURES = (
    # These are of the pass and its place.
    *("length", "log_length", "short", "forwardness", "sideways", "gain", "ball_from_end"),
    *("outward", "ball_wide", "target_wide", "log_from_goal", "line_room", "beyond_line"),
    # These are of the passer and the receiver.
    *("passer_along", "passer_across", "passer_speed", "passer_facing", "passer_forward"),
    *("receiver_along", "receiver_across", "receiver_speed", "receiver_forward"),
    # These are of the defenders.
    *("log_marking", "log_marking_now", "crowd", "marked_in_front", "marked_goal_side"),
    *("marker_along", "log_lane", "in_lane", "near_lane", "blocked", "pressed_from_ahead"),
    *("presser_along", "log_pressure", "log_pressure_now"),
    # These are of the other teammates.
    *("screened", "nearer_options", "same_way", "clustered", "team_along"),
    # These are flags, or nearly so.
    *("to_keeper", "from_keeper", "restart", "standing", "unseen"),
)
_COUNT = len(FEATURES)
_X, _Y, _VX, _VY, _KEEPER = range(5)
_FAR = 40.0  # m at which a defender no longer matters


@inlined
def _fade(x: Lanes) -> Lanes:
    """Gives e to the power of −x."""
    return power_of_two(x * -LOG2_E)


@inlined
def _log1p(x: Lanes) -> Lanes:
    return log2(1.0 + x) * (1 / LOG2_E)


@inlined
def _norm(x: Lanes, y: Lanes) -> Lanes:
    return sqrt(x * x + y * y + 1e-4)


@inlined
def _softsign(x: Lanes) -> Lanes:
    return x / (1.0 + absolute(x))


@inlined
def _put(out: Floats, at: int, values: tuple[Lanes, ...]) -> int:
    for value in values:
        store(out, at, value)
        at += 1
    return at


@inlined
def _of_defenders(
    out: Floats, at: int, x: Lanes, y: Lanes, tx: Lanes, ty: Lanes, defenders: Floats, count: int
) -> int:
    """The receiver is at (x, y) and the target at (tx, ty), both measured from the ball."""
    length = _norm(tx, ty)
    ux, uy = tx / length, ty / length
    marking = marking_now = lane = pressure = pressure_now = full(_FAR)
    crowd = in_front = goal_side = in_lane = near_lane = blocked = ahead = full(0.0)
    marker = presser = full(0.0)
    markers = pressers = full(0.1)
    for d in range(count):
        px, py, vx, vy = defenders[d, _X], defenders[d, _Y], defenders[d, _VX], defenders[d, _VY]
        qx, qy = full(px + vx * LEAD), full(py + vy * LEAD)
        along, across, speed = qx * ux + qy * uy, qx * uy - qy * ux, ux * vx + uy * vy
        gap = _norm(qx - tx, qy - ty)
        marking, marking_now = minimum(gap, marking), minimum(_norm(x - px, y - py), marking_now)
        close = _fade(gap * 0.2)
        crowd += _fade(gap * gap * (1 / 64))
        in_front += close * _softsign(length - along)
        goal_side += close * _softsign(qx - tx)
        marker += close * speed
        markers += close
        lane = minimum(_norm(across, along - minimum(maximum(along, 0.0), length)), lane)
        between = logistic(along) * logistic((length - along) * 0.7)
        narrow, broad = across / (absolute(along) * 0.15 + 1), across / (absolute(along) * 0.35 + 2)
        in_lane += between * _fade(narrow * narrow)
        near_lane += between * _fade(broad * broad)
        from_ball, from_ball_now = _norm(qx, qy), _norm(full(px), full(py))
        pressure, pressure_now = minimum(from_ball, pressure), minimum(from_ball_now, pressure_now)
        pressing, cosine = _fade(from_ball_now * 0.2), (ux * px + uy * py) / (from_ball_now + 0.3)
        blocked += pressing * _fade((1.0 - cosine) * 2.0)
        ahead += pressing * cosine
        presser += pressing * speed
        pressers += pressing
    at = _put(out, at, (_log1p(marking), _log1p(marking_now), crowd, in_front, goal_side))
    at = _put(out, at, (marker / markers, _log1p(lane), in_lane, near_lane, blocked, ahead))
    return _put(out, at, (presser / pressers, _log1p(pressure), _log1p(pressure_now)))


@inlined
def _of_teammates(out: Floats, at: int, tx: Lanes, ty: Lanes, mates: Floats, count: int) -> int:
    """Each sum has the receiver in it too."""
    length = _norm(tx, ty)
    ux, uy = tx / length, ty / length
    screened = nearer = same_way = clustered = along = full(0.0)
    for m in range(count):
        qx = full(mates[_X, m] + mates[_VX, m] * LEAD)
        qy = full(mates[_Y, m] + mates[_VY, m] * LEAD)
        other = _norm(qx, qy)
        aligned_with = _fade((1.0 - (qx * ux + qy * uy) / other) * 4.0)
        before = logistic((length - other) * 0.5)
        screened += aligned_with * aligned_with * before
        nearer += before
        same_way += aligned_with * _fade(other * 0.05)
        clustered += _fade(((qx - tx) * (qx - tx) + (qy - ty) * (qy - ty)) * 0.01)
        along += ux * mates[_VX, m] + uy * mates[_VY, m]
    return _put(out, at, (screened, nearer, same_way, clustered, along * (1 / count)))


@kernel
def option_features(
    ball: Floats,
    direction: Ints,
    positions: Floats,
    velocities: Floats,
    attacking: Flags,
    keeper: Flags,
    options: Flags,
    restart: Flags,
    team_size: int,
    goal_x: float,
) -> Floats:
    """Gives a row of FEATURES for each flag of `options`, in the order of frames and players.
    An attacker who is present and no option is the passer."""
    players = positions.shape[1]
    features = np.empty((options.sum(), _COUNT), np.float32)
    room = blocks_for(players)
    mates, out = aligned(5 * room).reshape(5, room * WIDTH), aligned(_COUNT)
    defenders = np.empty((players, 5), np.float32)
    done = 0
    for f in range(len(ball)):
        sign = np.float32(direction[f])
        ball_x, ball_y = ball[f, 0] * sign, ball[f, 1]
        count, rivals, seen, motion = 0, 0, 0, 0.0
        own_vx, own_vy, own_keeper, line = 0.0, 0.0, 0.0, max(0.0, -ball_x)
        for p in range(players):
            if np.isnan(positions[f, p, 0]):
                continue
            px, py = positions[f, p, 0] * sign - ball_x, positions[f, p, 1] - ball_y
            pvx, pvy = velocities[f, p, 0] * sign, velocities[f, p, 1]
            seen += 1
            motion += abs(pvx) + abs(pvy)
            if options[f, p]:
                mates[_X, count], mates[_Y, count], mates[_KEEPER, count] = px, py, keeper[f, p]
                mates[_VX, count], mates[_VY, count] = pvx, pvy
                count += 1
            elif attacking[f, p]:
                own_vx, own_vy, own_keeper = pvx, pvy, keeper[f, p]
            else:
                defenders[rivals, _X], defenders[rivals, _Y] = px, py
                defenders[rivals, _VX], defenders[rivals, _VY] = pvx, pvy
                rivals += 1
                line = line if keeper[f, p] else max(line, px)
        own_speed = np.sqrt(own_vx * own_vx + own_vy * own_vy)
        unseen = min(max(1 - seen / (2 * team_size), 0.0), 0.5)

        for block in range(blocks_for(count)):
            x, y = load(mates[_X], block), load(mates[_Y], block)
            vx, vy = load(mates[_VX], block), load(mates[_VY], block)
            tx, ty = x + vx * LEAD, y + vy * LEAD
            length = _norm(tx, ty)
            ux, uy = tx / length, ty / length
            at = _put(out, 0, (length, _log1p(length), _fade(length * 0.2), ux, absolute(uy), tx))
            outward = clamp(uy * 4.0, -1.0, 1.0) * ball_y
            at = _put(out, at, (full(goal_x - ball_x), outward, full(abs(ball_y))))
            from_goal = _log1p(_norm(goal_x - ball_x - tx, ty + ball_y))
            at = _put(out, at, (absolute(ty + ball_y), from_goal, _softsign((line - x) * 0.1)))
            beyond = logistic(x - (line + 0.5)) * (1.0 - restart[f])
            along, across = ux * own_vx + uy * own_vy, absolute(uy * own_vx - ux * own_vy)
            facing = along * (1 / (own_speed + 0.5))
            at = _put(out, at, (beyond, along, across, full(own_speed), facing, full(own_vx)))
            at = _put(out, at, (ux * vx + uy * vy, absolute(uy * vx - ux * vy), _norm(vx, vy), vx))
            at = _of_defenders(out, at, x, y, tx, ty, defenders, rivals)
            at = _of_teammates(out, at, tx, ty, mates, count)
            at = _put(out, at, (load(mates[_KEEPER], block), full(own_keeper)))
            _put(out, at, (full(1.0 * restart[f]), full(1 / (1 + motion)), full(unseen)))
            for lane in range(min(WIDTH, count - block * WIDTH)):
                for column in range(_COUNT):
                    features[done, column] = out[column * WIDTH + lane]
                done += 1
    return features


@inlined
def _weighted(columns: Floats, weights: Floats, row: int) -> Lanes:
    result = full(weights[row, _COUNT])
    for column in range(_COUNT):
        result += load(columns, column) * weights[row, column]
    return result


@kernel
def option_logits(features: Floats, direct: Floats, hidden: Floats, output: Floats) -> Floats:
    """Gives 2 × options: the log-odds of selection and of completion. `direct` has a row for each
    of those and `hidden` for each unit, with a weight for each feature and then an intercept."""
    logits = np.empty((2, len(features)), np.float32)
    columns, out = aligned(_COUNT), aligned(2)
    for first in range(0, len(features), WIDTH):
        count = min(WIDTH, len(features) - first)
        for lane in range(count):
            for column in range(_COUNT):
                columns[column * WIDTH + lane] = features[first + lane, column]
        selection, completion = _weighted(columns, direct, 0), _weighted(columns, direct, 1)
        for unit in range(len(hidden)):
            z = _weighted(columns, hidden, unit)
            z *= logistic(z)
            selection += z * output[0, unit]
            completion += z * output[1, unit]
        _put(out, 0, (selection, completion))
        for lane in range(count):
            logits[0, first + lane], logits[1, first + lane] = out[lane], out[WIDTH + lane]
    return logits
