"""What is written, and the pieces that writers share."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

KICK_OFF = datetime(2024, 5, 4, 15, tzinfo=UTC)
TEAMS = ("home", "away")


@dataclass(frozen=True, eq=False)
class Clip:
    """Shirts count from 1, the keeper's, in each team. The scenes repeat to fill the periods."""

    positions: np.ndarray  # scenes × players × 2, the home team first, NaN where absent
    ball: np.ndarray
    possession: np.ndarray
    frames: int  # in each of two periods
    rate: int = 25
    pitch: tuple = (105, 68)

    @property
    def size(self):
        return self.positions.shape[1] // 2

    def moments(self, period=None):
        """Each frame's period, number in it, seconds and scene."""
        for own in [period] if period else (1, 2):
            for number in range(self.frames):
                scene = ((own - 1) * self.frames + number) % len(self.ball)
                yield own, number, round(number / self.rate, 3), scene

    def people(self, scene, team=None):
        """Team, shirt, x and y of everyone present."""
        return [
            (at // self.size, at % self.size + 1, x, y)
            for at, (x, y) in enumerate(self.positions[scene].astype(float).round(2).tolist())
            if x == x and team in (None, at // self.size)
        ]

    def ball_at(self, scene):
        x, y = self.ball[scene].astype(float).round(2).tolist()
        return (x, y) if x == x else None

    def squad(self, team):
        return [(shirt, player_id(team, shirt)) for shirt in range(1, self.size + 1)]


def player_id(team, shirt):
    return 1000 * (team + 1) + shirt


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def members(**members):
    return compact(members)[1:-1]


def utc(period, seconds=0):
    moment = KICK_OFF + timedelta(hours=period - 1, seconds=seconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def listed(items):
    for at, item in enumerate(items):
        yield ("," if at else "[") + item
    yield "]"
