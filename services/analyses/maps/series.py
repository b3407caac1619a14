"""A maps job's team and player values over time, as columns."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from models.domain.match import BallSource
from models.domain.types import TEAMS, InputError, Ints, Team
from models.space.map_models import ModelName
from models.space.pbcf import Component
from services.analyses.maps.maps_job import MapsSpec
from services.core.errors import check_response_size
from services.core.json_arrays import Column, shown_as
from services.jobs.records import Finished
from services.matches.matches import StoredMatch
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Window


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
    """Every list has an entry for each stored map."""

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

    def table(self) -> pl.DataFrame:
        """A row for each map. A player's columns are `ID_share` and so on."""
        names = ("period", "time", "attacking_team", "team_value")
        columns = {name: getattr(self, name) for name in names}
        for player in self.players:
            for name in ("share", "defence_share", "at_position"):
                columns[f"{player.id}_{name}"] = getattr(player, name)
        team = {"attacking_team": pl.String}
        table = pl.DataFrame(columns, schema_overrides=team, nan_to_null=True)
        return table.with_columns(simulated=True) if self.simulated else table


def stored(
    backend: Backend, match: StoredMatch, job: Finished, window: Window, only: list[str] | None
) -> Series:
    """`only` names the players to include; None is all of them."""
    ids = [player.id for player in match.players]
    if unknown := sorted(set(only or []) - set(ids)):
        raise InputError(f"player: there is no player {unknown[0]!r}")
    wanted = [at for at, name in enumerate(ids) if only is None or name in only]
    with backend.read() as db:
        arrays = chunks.read_arrays(db, job.id, "series", window)
    check_response_size(len(arrays["time"]) * (4 + 3 * len(wanted)), backend.settings)

    players = []
    for at in wanted:
        player, share = match.players[at], arrays["share"][:, at]
        attacking = arrays["possession"] == TEAMS.index(player.team)
        attack, defence = np.where(attacking, share, np.nan), np.where(attacking, np.nan, share)
        at_position = arrays["at_position"][:, at].copy()
        players.append(PlayerSeries(player.id, player.team, attack, defence, at_position))
    spec = MapsSpec.model_validate_json(job.spec)
    return Series(
        model=spec.model,
        component=spec.component,
        ball=match.ball,
        job_id=job.id,
        simulated=match.simulated,
        period=arrays["period"],
        time=arrays["time"],
        attacking_team=[TEAMS[team] for team in arrays["possession"].tolist()],
        team_value=arrays["team_value"],
        players=players,
    )
