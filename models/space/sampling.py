"""Which frames of a match get a map."""

from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from models.domain.match import Match, MatchInfo
from models.domain.types import Ints, Schema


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
