"""Kernels that find the frames at which events' players touch the ball, within one period.

A touch is a sudden change in the ball's velocity close to the player. After a pass the ball goes
away from the player, and before a reception it comes towards them.
"""

import numpy as np
from numpy.typing import NDArray

from models.domain.types import NOBODY, Flags, Floats, Ints, Times
from models.kernels.jit import inlined, kernel

GIVES, GAINS, TOUCHES = range(3)
OUT = -2  # in place of a receiver, when a restart comes next

KICK_SECONDS = 0.08  # each side of a frame, over which the ball's velocity is taken
KICK = 4.0  # m/s of change that counts as half a touch
SOON, LATER = 0.2, 0.8  # s after a pass, or before a reception
AWAY_SOON, AWAY_LATER = 1.0, 3.0  # m by which the ball is then further from the player
FADES = 3.0  # times the sport's reach, at which the ball is surely not the player's
FOUND = 0.8  # the least score of a touch, out of 3
SHARED = 1.0  # the cost of giving the ball away twice in one frame
LONGEST_FLIGHT = 8.0  # s
WAITING = 0.4  # the cost of each second by which a reception comes after the first chance of one
UNEXPECTED = 0.6  # what a reception is worth by a player whom the events do not name


@kernel
def kicks(time: Times, ball: Floats, span: int) -> Floats:
    """Scores each frame from 0 to 1 as a kick. A ball that is out of sight counts as still."""
    strength = np.zeros(len(time), np.float32)
    for f in range(len(time)):
        a, b = max(f - span, 0), min(f + span, len(time) - 1)
        change = 0.0
        for axis in range(2):
            before = (ball[f, axis] - ball[a, axis]) / (time[f] - time[a])
            after = (ball[b, axis] - ball[f, axis]) / (time[b] - time[f])
            change += ((0 if np.isnan(after) else after) - (0 if np.isnan(before) else before)) ** 2
        strength[f] = 1 - KICK / (np.sqrt(change) + KICK)
    return strength


@inlined
def _distance(positions: Floats, ball: Floats, f: int, p: int) -> float:
    f = min(max(f, 0), len(ball) - 1)
    dx, dy = positions[f, p, 0] - ball[f, 0], positions[f, p, 1] - ball[f, 1]
    return float(np.sqrt(dx * dx + dy * dy))


@inlined
def _score(
    positions: Floats, ball: Floats, kick: Floats, f: int, p: int, way: int, rate: float, far: float
) -> float:
    """`way` is 1 if the ball leaves the player, −1 if it arrives, and 0 if it may do either."""
    distance = _distance(positions, ball, f, p)
    if not distance < far:
        return 0.0
    travel = 0.5
    if way:
        soon = _distance(positions, ball, f + way * max(1, int(SOON * rate + 0.5)), p) - distance
        later = _distance(positions, ball, f + way * max(1, int(LATER * rate + 0.5)), p) - distance
        travel = 0.5 if np.isnan(soon) else min(max(soon / AWAY_SOON, 0), 1)
        travel = (travel + (0.5 if np.isnan(later) else min(max(later / AWAY_LATER, 0), 1))) / 2
    return float((1 - distance / far) * 1.5 * (kick[f] + travel))


@kernel
def touch_scores(
    positions: Floats,
    ball: Floats,
    kick: Floats,
    actors: Flags,
    roles: Ints,
    first: Ints,
    width: int,
    rate: float,
    reach: float,
) -> Floats:
    """Scores `width` frames from each event's `first`. `actors` is events × players."""
    scores = np.zeros((len(roles), width), np.float32)
    for e in range(len(roles)):
        way = 1 if roles[e] == GIVES else -1 if roles[e] == GAINS else 0
        for p in range(actors.shape[1]):
            for w in range(width if actors[e, p] else 0):
                score = _score(positions, ball, kick, first[e] + w, p, way, rate, FADES * reach)
                scores[e, w] = max(scores[e, w], score)
    return scores


@kernel
def best_path(
    time: Times, scores: Floats, roles: Ints, first: Ints, expected: Times, cost: float
) -> Ints:
    """Finds the frames, in the events' order, with the most score less `cost` a second moved."""
    events, width = scores.shape
    source = np.empty((events, width), np.int16)
    best, where = np.zeros(width), np.zeros(width, np.int16)  # over the frames up to each
    total = np.empty(width)
    for e in range(events):
        shift = first[e] - first[e - 1] if e else 0
        apart = e > 0 and roles[e] == GIVES and roles[e - 1] == GIVES
        apart = apart and expected[e] > expected[e - 1]
        for w in range(width):
            at = min(w + shift, width - 1)
            before = best[at]
            if apart and where[at] == w + shift:
                before -= SHARED
                if at and best[at - 1] > before:
                    at -= 1
                    before = best[at]
            source[e, w] = where[at]
            moved = abs(time[first[e] + w] - expected[e])
            total[w] = before + max(scores[e, w], FOUND) - cost * moved
        top = 0
        for w in range(width):
            top = w if total[w] > total[top] else top
            best[w], where[w] = total[top], top
    chosen = np.empty(events, np.intp)
    w = where[width - 1]
    for e in range(events - 1, -1, -1):
        chosen[e] = w
        w = source[e, w]
    return chosen


@kernel
def receptions(
    time: Times,
    positions: Floats,
    ball: Floats,
    kick: Floats,
    passes: Ints,
    half: Times,
    rate: float,
    reach: float,
) -> NDArray[np.intp]:
    """Finds each pass's last frame and its receiver, who is NOBODY if the ball goes out.

    A row of `passes` is its frame, the next event's frame, its player and the expected receiver.
    """
    found = np.full((len(passes), 2), NOBODY, np.intp)
    for e in range(len(passes)):
        start, stop, passer, expected = passes[e]
        top = 0.0
        since = np.inf
        inside = False
        for f in range(start + 1, stop + 1):
            waited = WAITING * max(time[f] - since, 0)
            if time[f] - time[start] > LONGEST_FLIGHT or (top + waited > 3 and expected != OUT):
                break
            beyond = max(abs(ball[f, 0]) - half[0], abs(ball[f, 1]) - half[1])
            if inside and beyond > 0 and expected < 0:
                # With no height, a ball that flies over someone on its way out looks touched.
                if expected == OUT or not top:
                    found[e, 0], found[e, 1] = f, NOBODY
                break
            inside |= beyond < 0
            for p in range(positions.shape[1]):
                score = _score(positions, ball, kick, f, p, -1, rate, FADES * reach)
                score *= 0 if p == passer else 1 if expected == p or expected < 0 else UNEXPECTED
                if score >= FOUND and score - waited > top:
                    top = score - waited
                    since = min(since, time[f])
                    found[e, 0], found[e, 1] = f, p
    return found
