"""How much of the pitch the attack safely holds through each possession (section 3.3.1)."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from models.domain.actions import is_goal
from models.domain.match import Match
from models.domain.types import NOBODY, TEAMS, Flags, Floats, Mapper, Team
from models.space.map_setup import MapSetup
from models.space.totals import FrameValues
from models.timing.setup import WholeTicks
from models.timing.ticks import RATE, Ticks, count, resample

LATE_EVENT = 2.0  # s by which a goal's event may miss the end of its possession

PossessionEnd = Literal["goal", "turnover", "stoppage", "unknown"]


class Thresholds(BaseModel):
    threshold: float = Field(default=0.7, ge=0, le=1, description="a cell counts above this")
    ratio_threshold: float = Field(default=0.4, ge=0, le=1, description="for `seconds_above`")
    bin_seconds: Annotated[float, Field(ge=0.1, le=600), WholeTicks] = 5
    min_seconds: float = Field(
        default=5, ge=0, le=600, description="shorter possessions are left out"
    )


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
    """Give the rows of each unbroken possession of at least `shortest` seconds."""
    team = np.where(dead, NOBODY, ticks.frames.possession)
    starts = np.flatnonzero(~ticks.joined | (np.diff(team, prepend=NOBODY) != 0))
    stops = np.append(starts[1:], len(team))[: len(starts)]
    keep = (team[starts] != NOBODY) & (stops - starts >= count(shortest))
    return [slice(a, b) for a, b in zip(starts[keep].tolist(), stops[keep].tolist(), strict=True)]


def _ending(
    ticks: Ticks, dead: Flags, rows: slice, goals: list[tuple[int, str, float]]
) -> tuple[PossessionEnd, slice]:
    """Give the outcome and the rows up to it. A team may keep the ball while it celebrates."""
    frames = ticks.frames
    time = frames.time[rows]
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
    goals = match.events.filter(is_goal).select("period", "team", "start_time").drop_nulls().rows()
    frames = ticks.frames
    result = []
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


def measure(
    match: Match, setup: MapSetup, rules: Thresholds, each: Mapper = map
) -> list[Possession]:
    """Measure every possession of a match. `each` maps over the batches of frames."""
    ticks = resample(match.frames, match.info.players)
    dead = ~ticks.frames.in_play
    found = spells(ticks, dead, rules.min_seconds)
    wanted = np.zeros(len(ticks.frames), np.bool_)
    for spell in found:
        wanted[spell] = True
    rows = np.flatnonzero(wanted & ticks.frames.playable(ticks.players))

    def share_above(batch: slice, values: Floats, _: FrameValues) -> tuple[slice, Floats]:
        return batch, np.count_nonzero(values > rules.threshold, axis=1) / setup.grid.cells

    ratio = np.full(len(wanted), np.nan, np.float32)
    for batch, shares in setup.over_frames(ticks.frames, ticks.players, rows, share_above, each):
        ratio[rows[batch]] = shares
    return possessions(ticks, dead, match, found, ratio, rules.bin_seconds, rules.ratio_threshold)
