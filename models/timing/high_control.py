"""How much of the pitch the attack safely holds through each possession (section 3.3.1)."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from models.domain.event_types import classed, is_goal
from models.domain.match import Match
from models.domain.types import NOBODY, TEAMS, Flags, Floats, Team
from models.sports import SPORTS
from models.timing.stoppages import LATE_EVENT
from models.timing.ticks import RATE, Ticks, count

PossessionEnd = Literal["goal", "turnover", "stoppage", "unknown"]


class Possession(BaseModel):
    period: int
    start: float
    end: float
    team: Team
    outcome: PossessionEnd
    ratios: list[float | None] = Field(
        description="each bin's mean share of cells above the threshold; the last may be short"
    )
    peak: float = Field(description="the largest bin")
    seconds_above: float = Field(description="in bins whose ratio is above `ratio_threshold`")


def spells(ticks: Ticks, dead: Flags, shortest: float) -> list[slice]:
    """The rows of each unbroken possession of at least `shortest` seconds."""
    team = np.where(dead, NOBODY, ticks.frames.possession)
    starts = np.flatnonzero(~ticks.joined | (np.diff(team, prepend=NOBODY) != 0))
    stops = np.append(starts[1:], len(team))[: len(starts)]
    keep = (team[starts] != NOBODY) & (stops - starts >= count(shortest))
    return [slice(a, b) for a, b in zip(starts[keep].tolist(), stops[keep].tolist(), strict=True)]


def _ending(
    ticks: Ticks, dead: Flags, rows: slice, goals: list[tuple[int, str, float]]
) -> tuple[PossessionEnd, slice]:
    """And the rows up to it: a team may keep the ball while it celebrates."""
    frames, time = ticks.frames, ticks.frames.time[rows]
    period, team = frames.period[rows.start], frames.possession[rows.start]
    for goal in goals:
        if goal[:2] == (period, TEAMS[team]) and time[0] <= goal[2] <= time[-1] + LATE_EVENT:
            return "goal", slice(rows.start, rows.start + (time <= goal[2] + LATE_EVENT).sum())
    later = slice(rows.stop, np.searchsorted(frames.period, period, "right"))
    after = np.where(dead[later], NOBODY, frames.possession[later])
    following = after[(after != NOBODY).argmax()] if len(after) else NOBODY
    if following == 1 - team:
        return "turnover", rows
    return "stoppage" if dead[later][:1].any() else "unknown", rows


def possessions(
    ticks: Ticks,
    dead: Flags,
    match: Match,
    found: list[slice],
    ratio: Floats,
    bin_seconds: float,
    ratio_threshold: float,
) -> list[Possession]:
    """`ratio` has a value for each tick, NaN where there is no map."""
    events = classed(match.events, SPORTS[match.info.sport], match.info.event_classes)
    goals = events.filter(is_goal).select("period", "team", "start_time").drop_nulls().rows()
    frames, result = ticks.frames, []
    for spell in found:
        outcome, rows = _ending(ticks, dead, spell, goals)
        seen = ~np.isnan(ratio[rows])
        if not seen.any():
            continue
        bins = np.arange(len(seen)) // count(bin_seconds)
        sizes = np.bincount(bins, seen)
        with np.errstate(invalid="ignore"):
            means = (np.bincount(bins, np.nan_to_num(ratio[rows])) / sizes).round(4)
        result.append(
            Possession(
                period=frames.period[rows.start],
                start=frames.time[rows.start],
                end=frames.time[rows.stop - 1],
                team=TEAMS[frames.possession[rows.start]],
                outcome=outcome,
                ratios=[None if np.isnan(mean) else mean for mean in means],
                peak=np.nanmax(means),
                seconds_above=sizes[means > ratio_threshold].sum() / RATE,
            )
        )
    return result
