"""Which frames of a match get a map, and how much of the play each map stands for."""

from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from models.domain.arrays import latest
from models.domain.match import Frames, Match, MatchInfo, period_slices
from models.domain.types import Flags, Ints, Schema, Times
from models.space.totals import FrameValues

BREAK = 5.0  # s without a frame that end a possession
LONGEST_FRAME = 1.5  # usual steps between frames; a longer step is a gap in the tracking


class Rate(Schema):
    """This takes so many frames a second, and every event's frame."""

    rate: float = Field(ge=0.001, le=1000)


Sampling: TypeAlias = Literal["all", "events"] | Rate


def sample(match: Match, sampling: Sampling) -> Ints:
    """Gives the sorted rows of the sampled frames, all of which are playable."""
    playable = np.flatnonzero(match.frames.playable(match.info.players))
    if sampling == "all":
        return playable
    at_events = np.intersect1d(playable, match.events["start_frame"].drop_nulls().to_numpy())
    if not isinstance(sampling, Rate) or not len(playable):
        return at_events
    period, ticks = match.frames.period[playable], match.frames.time[playable] * sampling.rate
    tick = np.floor(ticks + 0.5)
    nearest_first = np.lexsort((np.abs(ticks - tick).round(6), tick, period))
    # The sort moves frames only within a tick, so each tick still starts where it did.
    starts = np.append(True, (np.diff(tick) != 0) | (np.diff(period) != 0))
    return np.union1d(playable[nearest_first[starts]], at_events)


def most_frames(info: MatchInfo, sampling: Sampling) -> int:
    """Gives an upper bound on the sample's size, without reading the frames."""
    wanted = info.playable_frames if sampling == "all" else info.events
    if isinstance(sampling, Rate):
        wanted += sum(int((p.end - p.start) * sampling.rate) + 2 for p in info.periods)
    return min(wanted, info.playable_frames)


def frame_seconds(frames: Frames, rate: float | None) -> Times:
    """Gives how long each frame lasts. A gap in the tracking is no part of any frame."""
    usual = 1 / (rate or 1)
    step = np.diff(frames.time, append=np.inf)
    step[:-1][np.diff(frames.period) != 0] = np.inf
    return np.where(step <= max(LONGEST_FRAME * usual, 0.25), step, usual)


def _changes(values: Ints | Flags) -> Flags:
    return np.append(True, values[1:] != values[:-1])


def _nearest_alike(time: Times, sampled: Flags, group: Ints) -> Ints:
    """Gives each row the nearest sampled row of its group, or -1. A group's rows are adjacent."""
    before = latest(sampled, -1)
    after = len(time) - 1 - latest(sampled[::-1], -1)[::-1]
    options = np.stack([before, np.where(after < len(time), after, -1)])
    options[group[options] != group] = -1
    apart = np.where(options < 0, np.inf, np.abs(time[options] - time).round(6))
    # Ties go to each side in turn, so that neither the earlier nor the later map is favoured.
    later = np.where(apart[0] == apart[1], np.cumsum(sampled) % 2 == 0, apart[1] < apart[0])
    return np.asarray(np.where(later, options[1], options[0]))


def standing(match: Match, rows: Ints) -> FrameValues:
    """Gives each sampled row's state of play, its possession's number, and its `seconds`.

    Each live frame's time goes to the nearest map that is most like it, so a team's seconds are the
    same at any sampling. A dead map gets none. Freeze frames have no time between them, so theirs
    are NaN.
    """
    frames = match.frames
    state = {"in_play": frames.in_play[rows], "set_piece": frames.set_piece[rows]}
    new_possession = _changes(frames.period) | _changes(frames.possession)
    new_possession |= _changes(frames.in_play)
    if not match.info.snapshots:  # Some providers leave a stoppage's frames out.
        new_possession[1:] |= np.diff(frames.time) > max(BREAK, 2 / (match.info.frame_rate or 1))
    spell = np.cumsum(new_possession).astype(np.int32)
    if match.info.snapshots:
        return state | {"spell": spell[rows], "seconds": np.full(len(rows), np.nan)}

    new_phase = new_possession | _changes(frames.set_piece)
    likeness = [np.cumsum(new_phase | _changes(frames.holder)), np.cumsum(new_phase), spell]
    sampled = np.zeros(len(frames), np.bool_)
    sampled[rows] = True
    live, lasts = frames.live(match.info.players), frame_seconds(frames, match.info.frame_rate)
    seconds = np.zeros(len(frames))
    for _, period in period_slices(frames.period):
        for team in range(2):
            own = period.start + np.flatnonzero(live[period] & (frames.possession[period] == team))
            if not sampled[own].any():
                continue
            taken = np.full(len(own), -1)
            for group in (*likeness, frames.period):
                nearest = _nearest_alike(frames.time[own], sampled[own], group[own])
                taken = np.where(taken < 0, nearest, taken)
            seconds[own] = np.bincount(taken, lasts[own], len(own))
    return state | {"spell": spell[rows], "seconds": seconds[rows]}
