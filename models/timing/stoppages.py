"""When play is stopped, from the events or else from a ball that lies off the pitch."""

import numpy as np
import polars as pl

from models.ball.play import find_touches
from models.domain.actions import event_class
from models.domain.arrays import stretches
from models.domain.match import Frames, MatchInfo, period_slices
from models.domain.types import Flags, Floats
from models.sports import SPORTS
from models.timing.ticks import RATE, count

LATE_EVENT = 2.0  # s by which a goal's event may miss the end of its possession
OVER_LINE = 0.3  # m
LEFT_OUT = 2.0  # s for which the ball stays over the line; less may be noise, or a curling pass


def _out(ball: Floats, info: MatchInfo) -> Flags:
    half = np.array([info.pitch.length / 2 + SPORTS[info.sport].ball.in_goal, info.pitch.width / 2])
    out = np.asarray((np.abs(ball) > half + OVER_LINE).any(1))
    for start, stop in stretches(out):
        out[start:stop] = stop - start >= count(LEFT_OUT)
    return out


def stopped(frames: Frames, info: MatchInfo, events: pl.DataFrame) -> Flags:
    """Flag the stopped ticks. A stoppage lasts until the next event on the ball."""
    dead = np.zeros(len(frames), np.bool_)
    for period, rows in period_slices(frames.period):
        own = events.filter(event_class != "near", period=period)
        touches = find_touches(own.sort("start_time", maintain_order=True), info.players)
        resumes = np.append(touches.time[1:], np.inf)[: len(touches)]
        starts = np.where(
            touches.kind == "score", touches.time + LATE_EVENT, touches.dead_from(np.inf)
        )
        if len(touches) < 2 or np.median(np.diff(touches.time)) > SPORTS[info.sport].ball.quiet:
            # Events this sparse show that play stopped, but not for how long.
            whistles = own.filter(event_class == "stop")["start_time"].to_numpy()
            starts = np.append(whistles, touches.time[touches.kind == "restart"] - 1 / RATE)
            resumes = starts + 1 / RATE
            dead[rows] = _out(frames.ball[rows], info)
        time = frames.time[rows]
        firsts, lasts = np.searchsorted(time, [starts, resumes], "right")
        for first, last in zip(firsts, lasts, strict=True):
            dead[rows][first:last] = True
    return dead
