"""Turns the frames that a user posts into one window."""

import math
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from models.domain.match import Player
from models.domain.pitch import Pitch
from models.domain.scene import Coordinate
from models.domain.types import TEAMS, Direction, InputError, Ints, Label, Schema, Team
from models.forecast.default.situation import PLAYER_LAGS
from models.forecast.play import RATE, CausalPlay, resample, squads
from models.forecast.windows import Windows
from models.sports import SportName

Position = tuple[Coordinate, Coordinate]
MOST_FRAMES = 12_288  # the longest horizon at the highest rate
_ABSENT = (math.nan, math.nan)


class PlayerTrack(Schema):
    id: Label
    team: Team
    shirt: int | None = Field(default=None, ge=0, le=9999, description="orders the players")
    positions: Annotated[
        list[Position | None],
        Field(
            max_length=MOST_FRAMES, description="ending with the ball's last frame; null is absent"
        ),
    ]


class Lookback(Schema):
    """These are the latest frames, oldest first. The last is the moment of the forecast."""

    attacking_team: Team
    direction: Direction = Field(description="where the attacking team is going")
    rate: float = Field(default=RATE, ge=1, le=120, description="frames a second")
    ball: list[Position] = Field(min_length=2, max_length=MOST_FRAMES)
    players: list[PlayerTrack] = Field(default=[])

    @model_validator(mode="after")
    def _is_aligned(self) -> Self:
        if len({player.id for player in self.players}) < len(self.players):
            raise ValueError("players: two have the same id")
        for player in self.players:
            if len(player.positions) > len(self.ball):
                raise ValueError(f"players: {player.id!r} has more positions than the ball")
        return self

    @cached_property
    def people(self) -> list[Player]:
        return [Player(id=p.id, team=p.team, shirt=p.shirt) for p in self.players]

    @cached_property
    def order(self) -> Ints:
        """Gives the two squads as indices of `players`, the attacking team first."""
        order = squads(self.people)
        return order if self.attacking_team == TEAMS[0] else order[::-1].copy()

    def windows(self, sport: SportName, pitch: Pitch, horizon: int, recent: bool) -> Windows:
        """With `recent`, players are read only as far back as the default model looks."""
        needed = math.ceil((horizon - 1) * self.rate / RATE - 1e-6) + 1
        if len(self.ball) < needed:
            sent = f"{len(self.ball)} frames are too few at {self.rate:g} a second"
            raise InputError(f"window.ball: {sent}; this forecaster needs the last {needed}")
        frames = min(len(self.ball), needed + 3)  # a tick reads a player up to two frames back
        read = min(frames, math.ceil(PLAYER_LAGS[-1] * self.rate / RATE) + 4) if recent else frames
        flat: list[float] = []
        for player in self.players:
            latest = player.positions[-read:]
            flat += _ABSENT * (read - len(latest))
            for position in latest:
                flat += position or _ABSENT
        forward = np.float32(1 if self.direction == "+x" else -1)
        tracks = np.full((frames, len(self.players), 2), np.nan, np.float32)
        tracks[-read:] = np.array(flat, np.float32).reshape(-1, read, 2).swapaxes(0, 1) * forward
        ball, positions, _ = resample(
            np.arange(1 - frames, 1) / self.rate,
            np.array(self.ball[-frames:], np.float32) * forward,
            tracks,
            self.order,
            np.arange(1 - horizon, 1) / RATE,
        )
        half = np.full((horizon, 2), (pitch.length / 2, pitch.width / 2), np.float32)
        play = CausalPlay.of_attack(sport, ball, positions, half, horizon)
        return Windows(play, horizon, np.array([horizon - 1]))


def warm() -> None:
    """Compiles or loads the kernels that a live forecast needs."""
    player = PlayerTrack(id="1", team="home", positions=[(0, 0)] * 2)
    window = Lookback(attacking_team="home", direction="+x", ball=[(0, 0)] * 2, players=[player])
    window.windows("soccer", Pitch(length=105, width=68), 2, False).series("multivariate")
