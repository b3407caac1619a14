"""Spells on the ball: who had it, from their first touch to their last.

A player touches the ball when its velocity changes suddenly beside them, or when it moves with
them. Nearness alone would miss one-touch passes, and count a ball that flies by.
"""

from typing import NamedTuple

import numpy as np

from models.domain.match import Frames, period_slices
from models.domain.types import NOBODY, Flags, Floats, Ints, Times
from models.kernels.jit import kernel

SPAN = 0.3  # s on each side of a frame, over which the ball's velocity is taken
KICK = 3.0  # m/s of change that make a touch
KICK_REACH = 1.4  # times the sport's reach, within which a kick is a player's
WITH_PLAYER = 2.0  # m/s between the ball and a player who has it under control
MARGIN = 0.3  # m by which a rival must be nearer than whoever touched it last
RESTART_LAG = 0.6  # s by which play may be seen to resume after the kick
LONGEST_GAP = 4.0  # s without a live ball, after which nobody can say how it came to be where it is


class Spells(NamedTuple):
    """Spells are in order of time. Rows are those of the frames."""

    player: Ints
    first: Ints
    last: Ints
    until: Ints  # the next spell's first row, or the last in which the ball is live and seen
    follows: Flags  # Play ran unbroken from the spell before to this one.
    restarts: Flags  # Play resumed with this spell.


@kernel
def _touching(
    time: Times,
    positions: Floats,
    ball: Floats,
    span: int,
    reach: float,
) -> Ints:
    frames = len(time)
    change = np.zeros(frames)
    for f in range(1, frames - 1):
        a, b = max(f - span, 0), min(f + span, frames - 1)
        ux = (ball[f, 0] - ball[a, 0]) / (time[f] - time[a])
        uy = (ball[f, 1] - ball[a, 1]) / (time[f] - time[a])
        vx = (ball[b, 0] - ball[f, 0]) / (time[b] - time[f])
        vy = (ball[b, 1] - ball[f, 1]) / (time[b] - time[f])
        # A ball that comes into sight at a player's feet was still until then.
        if np.isnan(ux):
            ux = uy = 0.0
        if not np.isnan(vx):
            change[f] = np.hypot(vx - ux, vy - uy)

    touching = np.full(frames, NOBODY, np.int16)
    previous = NOBODY
    for f in range(frames):
        a, b = max(f - span, 0), min(f + span, frames - 1)
        nearest, least, gap = NOBODY, np.inf, np.inf
        for p in range(positions.shape[1]):
            dx, dy = positions[f, p, 0] - ball[f, 0], positions[f, p, 1] - ball[f, 1]
            distance = np.sqrt(dx * dx + dy * dy)
            if distance - MARGIN * (p == previous) < least:
                nearest, least, gap = p, distance - MARGIN * (p == previous), distance
        if not gap <= KICK_REACH * reach:
            continue
        carried = gap <= reach
        for end in (a, b):
            dx = ball[end, 0] - ball[f, 0] - positions[end, nearest, 0] + positions[f, nearest, 0]
            dy = ball[end, 1] - ball[f, 1] - positions[end, nearest, 1] + positions[f, nearest, 1]
            carried &= np.hypot(dx, dy) <= WITH_PLAYER * abs(time[end] - time[f])
        kicked = change[f] >= max(KICK, change[a : b + 1].max())
        if kicked or carried:
            touching[f] = previous = nearest
    return touching


def _takers(frames: Frames, reach: float, rate: float) -> list[tuple[int, int, int]]:
    """Give each restart's row, the row at which play is seen to resume, and its taker."""
    found = []
    for resumed in (np.flatnonzero(frames.in_play[1:] & ~frames.in_play[:-1]) + 1).tolist():
        rows = np.arange(max(resumed - round(RESTART_LAG * rate), 0), resumed + 1)
        rows = rows[frames.period[rows] == frames.period[resumed]]
        gaps = np.linalg.norm(frames.positions[rows] - frames.ball[rows, None], axis=2)
        gaps = np.nan_to_num(gaps, nan=np.inf)
        near = np.flatnonzero(gaps.min(1) <= reach)
        at = near[-1] if len(near) else -1
        if gaps[at].min() <= 2 * reach:
            found.append((int(rows[at]), resumed, int(gaps[at].argmin())))
    return found


def find_spells(frames: Frames, reach: float, rate: float) -> Spells:
    """Find the spells of live play. A provider's own holder is taken as it is."""
    touching = frames.sent_holder.copy()
    if (touching == NOBODY).all():
        for _, own in period_slices(frames.period):
            span = max(1, round(SPAN * rate))
            touching[own] = _touching(
                frames.time[own], frames.positions[own], frames.ball[own], span, reach
            )
    live = frames.in_play.copy()
    taken = np.zeros_like(live)
    for row, resumed, taker in _takers(frames, reach, rate):
        live[row:resumed] = taken[row] = True
        touching[row : resumed + 1] = NOBODY
        touching[row] = taker

    seen = np.flatnonzero(live & ~np.isnan(frames.ball[:, 0]))
    breaks = ~live | (np.diff(frames.period, prepend=0) != 0)
    breaks[seen[1:]] |= np.diff(frames.time[seen]) > LONGEST_GAP
    stretch = np.cumsum(breaks)
    rows = seen[touching[seen] != NOBODY]
    follows = np.diff(stretch[rows], prepend=-1) == 0
    starts = np.flatnonzero(~follows | (np.diff(touching[rows], prepend=NOBODY) != 0))
    first = rows[starts]
    last = rows[np.append(starts[1:], len(rows))[: len(starts)] - 1]
    stretch_ends = seen[np.searchsorted(stretch[seen], stretch[last], "right") - 1]
    until = np.minimum(np.append(first[1:], len(live))[: len(first)], stretch_ends)
    return Spells(touching[first], first, last, until, follows[starts], taken[first])
