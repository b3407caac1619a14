"""Team and player values over time, as the API's columns and as a table."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from models.domain.match import BallSource, MatchInfo
from models.domain.types import TEAMS, Flags, InputError, Ints, Team, Times
from models.space.map_models import ModelName
from models.space.map_setup import MapSetup
from models.space.pbcf import Component
from models.space.sampling import Sampling
from models.space.totals import FrameValues
from services.core.choices import RequestChoices
from services.core.json_arrays import Column, shown_as


@dataclass(frozen=True)
class PlayerSeries:
    """`share` is null while the player defends, `defence_share` while attacking."""

    id: str
    team: Team
    share: Column
    defence_share: Column
    at_position: Column


@dataclass(frozen=True)
class Series:
    """Every list has an entry for each stored map. `seconds` is the live play it stands for."""

    model: ModelName
    job_id: str
    simulated: bool
    ball: BallSource
    component: Component | None
    period: Annotated[Ints, shown_as(list[int])]
    time: Column
    attacking_team: list[Team]
    team_value: Column
    players: list[PlayerSeries]
    # The jobs of version 0.1.0 stored none of these three.
    in_play: Annotated[Flags | None, shown_as(list[bool] | None)] = None
    set_piece: Annotated[Flags | None, shown_as(list[bool] | None)] = None
    seconds: Annotated[Times | None, shown_as(list[float | None] | None)] = None
    sampling: Annotated[Sampling | None, Field(description="which frames have maps")] = None
    choices: RequestChoices = None

    @classmethod
    def of(
        cls,
        match: MatchInfo,
        setup: MapSetup,
        job_id: str,
        values: FrameValues,
        only: list[str] | None,
    ) -> "Series":
        """`only` names the players to include; None is all of them."""
        if unknown := sorted(set(only or []) - {player.id for player in match.players}):
            raise InputError(f"player: there is no player {unknown[0]!r}")
        players = []
        for at, player in enumerate(match.players):
            if only is None or player.id in only:
                share = values["share"][:, at]
                attacking = values["possession"] == TEAMS.index(player.team)
                attack = np.where(attacking, share, np.nan)
                defence = np.where(attacking, np.nan, share)
                at_position = values["at_position"][:, at].copy()
                players.append(PlayerSeries(player.id, player.team, attack, defence, at_position))
        return cls(
            model=setup.model,
            component=setup.component,
            ball=match.ball,
            job_id=job_id,
            simulated=match.simulated,
            period=values["period"],
            time=values["time"],
            attacking_team=[TEAMS[team] for team in values["possession"].tolist()],
            team_value=values["team_value"],
            players=players,
            in_play=values.get("in_play"),
            set_piece=values.get("set_piece"),
            seconds=values["seconds"].round(6) if "seconds" in values else None,
        )

    def table(self) -> pl.DataFrame:
        """Give a row for each map. A player's columns are `ID_share` and so on."""
        names = ("period", "time", "attacking_team", "team_value")
        columns = {name: getattr(self, name) for name in names}
        for player in self.players:
            for name in ("share", "defence_share", "at_position"):
                columns[f"{player.id}_{name}"] = getattr(player, name)
        if self.in_play is not None:
            columns |= {name: getattr(self, name) for name in ("in_play", "set_piece", "seconds")}
        team = {"attacking_team": pl.String}
        table = pl.DataFrame(columns, schema_overrides=team, nan_to_null=True)
        return table.with_columns(simulated=True) if self.simulated else table
