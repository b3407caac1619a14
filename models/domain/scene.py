"""One frame as a user writes it."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from models.domain.scenes import Scenes
from models.domain.types import TEAMS, Direction, Label, Schema, Team

Coordinate = Annotated[float, Field(ge=-200, le=200, description="metres from the centre")]
Velocity = Annotated[float, Field(ge=-20, le=20, description="m/s")]


class Point(Schema):
    x: Coordinate
    y: Coordinate


class ScenePlayer(Schema):
    id: Label
    team: Team
    x: Coordinate | None = Field(description="null leaves the player out")
    y: Coordinate | None
    vx: Velocity = 0
    vy: Velocity = 0
    keeper: bool = False

    @property
    def present(self) -> bool:
        return self.x is not None and self.y is not None


class Scene(Schema):
    attacking_team: Team
    direction: Direction = Field(description="where the attacking team is going")
    ball: Point
    players: list[ScenePlayer]
    holder: Label | None = None
    restart: bool = Field(default=False, description="a throw-in, corner or goal kick")

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if len({p.id for p in self.players}) < len(self.players):
            raise ValueError("players: two have the same id")
        for team in TEAMS:
            if not any(p.team == team and p.present for p in self.players):
                raise ValueError(f"players: nobody of the {team} team has a position")
        attackers = {p.id for p in self.players if p.team == self.attacking_team}
        if self.holder is not None and self.holder not in attackers:
            raise ValueError(f"holder: {self.holder!r} is not on the attacking team")
        return self

    def batch(self) -> Scenes:
        players = self.players
        positions = [(p.x, p.y) if p.present else (np.nan, np.nan) for p in players]
        return Scenes(
            player_ids=[p.id for p in players],
            positions=np.array([positions], np.float32),
            velocities=np.array([[(p.vx, p.vy) for p in players]], np.float32),
            ball=np.array([(self.ball.x, self.ball.y)], np.float32),
            attacking=np.array([[p.team == self.attacking_team for p in players]]),
            keeper=np.array([[p.keeper for p in players]]),
            holder=np.array([[p.id == self.holder for p in players]]),
            direction=np.array([1 if self.direction == "+x" else -1], np.int8),
            restart=np.array([self.restart]),
        )
