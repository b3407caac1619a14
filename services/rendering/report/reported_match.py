"""A match as a report needs it, whether it comes from storage or from the library."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from models.analysis.analyse import AnalysisSummary, TableName, TeamSummary
from models.domain.actions import SetPiece, action_is, outcome_is
from models.domain.match import Frames, MatchInfo
from models.domain.params import Params
from models.domain.types import TEAMS, Team
from models.domain.window import Window
from services.rendering.legend import LEGEND
from services.rendering.wording import MatchWording, clock, sentence, video_clock

Row = dict[str, Any]
SAME_SHOT = 2.0  # s between a shot's event and its frame


@dataclass(frozen=True, eq=False)
class ReportedMatch:
    """`tables` are as `Analysis.table` gives them, less those that the match lacks."""

    info: MatchInfo
    name: str | None
    date: datetime.date | None
    video_starts: Mapping[int, float]
    params: Params
    summary: AnalysisSummary
    tables: Mapping[TableName, pl.DataFrame]
    events: pl.DataFrame  # These were sent, and none is detected.
    frames: Callable[[Window], Frames]

    @cached_property
    def words(self) -> MatchWording:
        return MatchWording(self.info)

    def totals(self, team: Team) -> TeamSummary | None:
        return next((own for own in self.summary.teams if own.team == team), None)

    @cached_property
    def knows_shots(self) -> bool:
        """Tracking alone shows few shots and no goals, but it does show a score over a line."""
        return self.words.sport.goal.is_line or any(t.shots is not None for t in self.summary.teams)

    def own_goals_by(self, team: Team) -> pl.DataFrame:
        return self.events.filter(action_is("own_goal") & ~outcome_is("void"), team=team)

    def shot_set_piece(self, moment: Row) -> SetPiece | None:
        """Name the set piece that a moment's shot itself was, such as a penalty."""
        if moment["shot_time"] is None or moment["shooter"] is None:
            return None
        near = (pl.col("start_time") - moment["shot_time"]).abs() <= SAME_SHOT
        own = pl.col("from") == moment["shooter"]
        shots = self.events.filter(action_is("shot"), near, own, period=moment["period"])
        return next(iter(shots["set_piece"]), None)

    def direction(self, team: Team, period: int) -> int:
        """Give the sign of x towards which the team attacks."""
        home = next(own.home_direction for own in self.info.periods if own.period == period)
        return 1 if (home == "+x") == (team == "home") else -1

    def when(self, period: int, time: float) -> str:
        text = f"{sentence(self.words.period(period))}, {clock(time)}"
        start = self.video_starts.get(period)
        if start is None or start + time < 0:
            return text
        return f"{text} (video {video_clock(start + time)})"


def _other(team: Team) -> Team:
    return TEAMS[1 - TEAMS.index(team)]


@dataclass(frozen=True)
class MatchSide:
    """This is one team in one match. `prefix` tells the match from the report's others."""

    match: ReportedMatch
    team: Team
    prefix: str = ""
    drawn_as: Team | None = None  # It takes this side's colour, where not its own.

    @property
    def colour(self) -> str:
        return LEGEND.teams[self.drawn_as or self.team]

    @property
    def name(self) -> str:
        return self.match.words.teams[self.team]

    @property
    def opponents(self) -> "MatchSide":
        drawn_as = _other(self.drawn_as or self.team)
        return MatchSide(self.match, _other(self.team), self.prefix, drawn_as)

    def when(self, period: int, time: float) -> str:
        return self.prefix + self.match.when(period, time)


def rows_of(sides: Sequence[MatchSide], name: TableName) -> pl.DataFrame | None:
    """Give the sides' own rows of a table, each with its index in `sides` as `side_index`."""
    parts = [
        side.match.tables[name].filter(team=side.team).with_columns(side_index=at)
        for at, side in enumerate(sides)
        if name in side.match.tables
    ]
    return pl.concat(parts, how="vertical_relaxed") if parts else None
