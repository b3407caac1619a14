"""A match's frame values summed up by team and by player."""

import numpy as np
from pydantic import BaseModel, Field

from models.match import Player
from models.types import TEAMS, Floats, Ints, Team


class Total(BaseModel):
    frames: int
    sum: float
    mean: float | None

    @classmethod
    def of(cls, values: Floats) -> "Total":
        """Of the values that exist."""
        values = values[~np.isnan(values)]
        total = float(values.sum(dtype=np.float64))
        return cls(frames=len(values), sum=total, mean=total / len(values) if len(values) else None)


class TeamTotals(BaseModel):
    team: Team
    team_value: Total = Field(description="while the team attacks")


class PlayerTotals(BaseModel):
    id: str
    team: Team
    share: Total = Field(description="while the player's team attacks")
    at_position: Total = Field(description="while the player's team attacks")
    defence_share: Total = Field(description="while the player's team defends")


def team_totals(possession: Ints, team_value: Floats) -> list[TeamTotals]:
    return [
        TeamTotals(team=team, team_value=Total.of(team_value[possession == index]))
        for index, team in enumerate(TEAMS)
    ]


def player_totals(
    players: list[Player], possession: Ints, share: Floats, at_position: Floats
) -> list[PlayerTotals]:
    totals = []
    for index, player in enumerate(players):
        attacking, own = possession == TEAMS.index(player.team), share[:, index].copy()
        totals.append(
            PlayerTotals(
                id=player.id,
                team=player.team,
                share=Total.of(own[attacking]),
                at_position=Total.of(at_position[:, index][attacking]),
                defence_share=Total.of(own[~attacking]),
            )
        )
    return totals
