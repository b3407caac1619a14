"""A match's frame values summed up by team, player and possession."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from models.domain.match import Player, period_slices, team_indices
from models.domain.types import NOBODY, TEAMS, Floats, Team


class Total(BaseModel):
    frames: int
    sum: float
    mean: float | None
    max: float | None

    @classmethod
    def of(cls, values: Floats) -> "Total":
        """Sums up the values that are not NaN."""
        values = values[~np.isnan(values)]
        if not len(values):
            return cls(frames=0, sum=0, mean=None, max=None)
        total = float(values.sum(dtype=np.float64))
        return cls(frames=len(values), sum=total, mean=total / len(values), max=values.max())


class TeamTotals(BaseModel):
    team: Team
    team_value: Total = Field(description="while the team attacks")
    on_ball: Total = Field(description="the holder's share of it; 0 while nobody has the ball")
    off_ball: Total = Field(description="the other attackers' share of it")


class PlayerTotals(BaseModel):
    id: str
    team: Team
    period: int | None = Field(default=None, description="an anonymous track has a row for each")
    share: Total = Field(description="while the player's team attacks")
    on_ball: Total = Field(description="that share while the player has the ball")
    off_ball: Total = Field(description="that share while the player has not")
    at_position: Total = Field(description="while the player's team attacks")
    defence_share: Total = Field(description="while the player's team defends")


class PossessionTotals(BaseModel):
    """A possession is a run of maps within a period in which one team attacks."""

    team: Team
    period: int
    start: float
    end: float
    team_value: Total
    peak_time: float = Field(description="when team_value is greatest")
    on_ball: float = Field(description="the holder's part of team_value.sum")
    off_ball: float = Field(description="the other attackers' part of it")
    best_off_ball: str | None = Field(description="the named player who won the most of that")


class Totals(BaseModel):
    teams: list[TeamTotals]
    players: list[PlayerTotals]
    possessions: list[PossessionTotals]


# Each map has a row of period, time, possession, holder, team_value, share and at_position.
FrameValues = dict[str, NDArray[Any]]


def _people(
    players: list[Player], series: FrameValues
) -> Iterator[tuple[int, int | None, FrameValues]]:
    """Yield each player's index, period and maps. An anonymous track lasts only for a period."""
    periods = [
        (period, {name: column[rows] for name, column in series.items()})
        for period, rows in period_slices(series["period"])
    ]
    for index, player in enumerate(players):
        for period, part in periods if player.anonymous else [(None, series)]:
            if period is None or not np.isnan(part["share"][:, index]).all():
                yield index, period, part


def _players(players: list[Player], whole: FrameValues) -> list[PlayerTotals]:
    totals = []
    for index, period, series in _people(players, whole):
        player = players[index]
        attacking = series["possession"] == TEAMS.index(player.team)
        own, holding = series["share"][:, index].copy(), series["holder"] == index
        totals.append(
            PlayerTotals(
                id=player.id,
                team=player.team,
                period=period,
                share=Total.of(own[attacking]),
                on_ball=Total.of(own[holding]),
                off_ball=Total.of(own[attacking & ~holding]),
                at_position=Total.of(series["at_position"][:, index][attacking]),
                defence_share=Total.of(own[~attacking]),
            )
        )
    return totals


def _possessions(
    players: list[Player], series: FrameValues, on_ball: Floats
) -> list[PossessionTotals]:
    team, period, time = series["possession"], series["period"], series["time"]
    changes = np.flatnonzero((np.diff(team) != 0) | (np.diff(period) != 0)) + 1
    edges, teams = [0, *changes.tolist(), len(team)], team_indices(players)
    away_from_ball = np.fmax(series["share"], 0)
    held = np.flatnonzero(series["holder"] != NOBODY)
    away_from_ball[held, series["holder"][held]] = 0
    won = np.add.reduceat(away_from_ball, edges[:-1]) * (team[edges[:-1], None] == teams)
    named, totals = np.array([not player.anonymous for player in players]), []
    for (start, stop), shares in zip(pairwise(edges), won, strict=True):
        values = series["team_value"][start:stop]
        totals.append(
            PossessionTotals(
                team=TEAMS[team[start]],
                period=period[start],
                start=time[start],
                end=time[stop - 1],
                team_value=Total.of(values),
                peak_time=time[start + values.argmax()],
                on_ball=on_ball[start:stop].sum(),
                off_ball=shares.sum(),
                best_off_ball=players[(shares * named).argmax()].id
                if shares[named].any()
                else None,
            )
        )
    return totals


def totals(players: list[Player], series: FrameValues) -> Totals:
    value, holder = series["team_value"], series["holder"]
    holders_share = series["share"][np.arange(len(holder)), holder]
    on_ball = np.where(holder == NOBODY, 0, np.nan_to_num(holders_share))
    teams = [
        TeamTotals(
            team=team,
            team_value=Total.of(value[own]),
            on_ball=Total.of(on_ball[own]),
            off_ball=Total.of(np.maximum(value - on_ball, 0)[own]),
        )
        for index, team in enumerate(TEAMS)
        for own in [series["possession"] == index]
    ]
    return Totals(
        teams=teams,
        players=_players(players, series),
        possessions=_possessions(players, series, on_ball),
    )
