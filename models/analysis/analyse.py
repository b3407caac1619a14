"""A match's analysis: each table that its data can give, and in plain words why not the others."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, get_args

import polars as pl
from pydantic import BaseModel, Field

from models.analysis.lacks import (
    notes_on,
    why_no_passes,
    why_no_players,
    why_no_runs,
    why_no_threat,
)
from models.analysis.moments import moments_table, threat_series
from models.analysis.naming import DIGITS, as_rows
from models.analysis.on_ball import OnBall, acts, find_on_ball
from models.analysis.passes import passes_table
from models.analysis.player_sums import player_sums
from models.analysis.rows import DetectedEventRow
from models.domain.actions import action_is, is_goal, is_pass
from models.domain.match import BallSource, Match
from models.domain.params import Params
from models.domain.types import TEAMS, Mapper, Team
from models.preparation.detected_events import (
    knows_shots,
    shots_sent,
    why_undetectable,
    with_detected,
)
from models.sports import SPORTS

TableName = Literal["moments", "passes", "players", "flow", "detected_events", "runs"]
TABLES: tuple[TableName, ...] = get_args(TableName)


class TeamSummary(BaseModel):
    """A value is null where the match lacks what it needs."""

    team: Team
    name: str | None
    possession_minutes: float | None = Field(description="of live play")
    threat: float | None = Field(description="shots' worth: threat summed over time, per 10 s")
    attacks: int | None
    shots: int | None = Field(description="of the match's own events, in a sport of shots")
    goals: int | None = Field(description="without own goals")
    passes: int | None
    passes_completed: int | None
    runs: int | None


class AnalysisSummary(BaseModel):
    simulated: bool
    ball: BallSource
    detected: bool = Field(description="the passes were found in the tracking")
    teams: list[TeamSummary]
    missing: dict[TableName, str] = Field(description="why each of these tables was not made")
    notes: list[str] = Field(description="what a reader should know of the tables that were")


class Analysis:
    """Each part is computed when it is first asked for, and kept.

    `find_runs` gives the table of runs, from the match with any detected events in it.
    """

    def __init__(
        self,
        match: Match,
        params: Params,
        find_runs: Callable[[Match], pl.DataFrame],
        match_id: str = "match",
        each: Mapper = map,
    ) -> None:
        self.match = with_detected(match)
        self.params = params
        self._info = match.info
        self._sport = SPORTS[match.info.sport].on(match.info.pitch)
        self._acts = acts(self.match, self._sport)
        self._find_runs = find_runs
        self._match_id = match_id
        self._each = each
        self._made: dict[TableName, pl.DataFrame] = {}

    @cached_property
    def _on_ball(self) -> OnBall | None:
        return find_on_ball(self.match, self._acts, self._sport, self.params, self._each)

    def lacks(self, name: TableName) -> str | None:
        """Say why the match cannot have this table, if it cannot."""
        info = self._info
        if name in ("moments", "flow"):
            return None if self._on_ball else why_no_threat(info)
        if name == "passes":
            return None if len(self._acts.filter(is_pass)) else why_no_passes(info)
        if name == "runs":
            return why_no_runs(info)
        if name == "players":
            return why_no_players(info)
        if not self.match.events["detected"].any():
            if len(self._acts.filter(is_pass)):
                return "No events were detected, because the match came with its own."
            if why := why_undetectable(info):
                return f"Events cannot be detected in a match with {why}."
        return None

    def table(self, name: TableName) -> pl.DataFrame | None:
        """Give a table as it is stored, or None if the match lacks it.

        `players` has the sums that `players_table` pools, and `flow` the series for `flow_table`.
        """
        if name not in self._made and not self.lacks(name):
            self._made[name] = self._make(name)
        return self._made.get(name)

    def _make(self, name: TableName) -> pl.DataFrame:
        match, sport = self.match, self._sport
        if name == "runs":
            return self._find_runs(match)
        if name == "passes":
            return passes_table(match, self._acts, sport, self.params, self._each)
        if name == "players":
            return self.player_sums(self._match_id)
        if name == "detected_events":
            renamed = {"from": "player", "to": "receiver"}
            renamed |= {f"start_{own}": own for own in ("time", "frame", "x", "y")}
            return as_rows(
                match.events.filter("detected").rename(renamed), DetectedEventRow, self._info
            )
        assert self._on_ball
        if name == "flow":
            return threat_series(self._on_ball)
        known = knows_shots(match)
        return moments_table(self._info, self._on_ball, self._acts, sport, self.params, known)

    def player_sums(self, match_id: str) -> pl.DataFrame:
        """A player who cannot be known in another match has `match_id` in their id."""
        passes, runs = self.table("passes"), self.table("runs")
        return player_sums(self.match, match_id, self._sport, self._on_ball, passes, runs)

    def _team(self, team: Team) -> TeamSummary:
        def count(table: pl.DataFrame | None, *conditions: pl.Expr) -> int | None:
            return None if table is None else len(table.filter(*conditions, team=team))

        minutes = threat = None
        if on_ball := self._on_ball:
            own = on_ball.frames.possession == TEAMS.index(team)
            minutes = round(on_ball.seconds[own].sum() / 60, DIGITS)
            threat = round((on_ball.worth * on_ball.threat)[own].sum(), DIGITS)
        # Many shots go undetected, so their count would mislead.
        acted = self._acts if shots_sent(self.match) else None
        club = self._info.teams.get(team)
        return TeamSummary(
            team=team,
            name=club.name if club else None,
            possession_minutes=minutes,
            threat=threat,
            attacks=count(self.table("moments")),
            shots=None if self._sport.goal.is_line else count(acted, action_is("shot")),
            goals=count(acted, is_goal),
            passes=count(self.table("passes")),
            passes_completed=count(self.table("passes"), pl.col("completed")),
            runs=count(self.table("runs")),
        )

    def summary(self) -> AnalysisSummary:
        info = self._info
        there = {player.team for player in info.players} | set(self._acts["team"])
        return AnalysisSummary(
            simulated=info.simulated,
            ball=info.ball,
            detected=self.match.events["detected"].any(),
            teams=[self._team(team) for team in TEAMS if team in there],
            missing={name: why for name in TABLES if (why := self.lacks(name))},
            notes=list(notes_on(self.match, self.params, self._on_ball is not None)),
        )
