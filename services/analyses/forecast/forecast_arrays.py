"""Forecasts as compact arrays, which is how they are stored, and from those as paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from models.domain.match import Player
from models.domain.types import NOBODY, TEAMS, Direction, Floats, Ints, Team
from models.forecast.forecasts import Forecasts
from models.forecast.knots import knots
from models.forecast.weights import Weights
from models.forecast.windows import Windows
from services.core.json_arrays import shown_as
from services.rendering.drawn_forecast import DrawnForecast

PLAYERS = ("players", "estimated", "starts", "runs")  # the arrays that only the players need
FUTURES = ("chances", "futures")
_LONGEST = 300  # m; in centimetres that fits 16 bits
_PRECISION = 10  # cm, of the runs and the futures, which are most of what is stored

_Point = Annotated[Floats, shown_as(tuple[float, float])]
_Path = Annotated[Floats, shown_as(list[tuple[float, float]])]
_End = Annotated[
    Floats | None,
    shown_as(list[float] | None),
    Field(description="an end of the 80% interval of progress"),
]


@dataclass(frozen=True)
class PlayerForecast:
    id: str
    team: Team
    estimated: Annotated[bool, Field(description="off camera, so even the origin is an estimate")]
    origin: _Point
    path: Annotated[_Path, Field(description="x and y at each step")]


@dataclass(frozen=True)
class Future:
    chance: Annotated[float, Field(description="that play goes more like this than like the rest")]
    path: Annotated[_Path, Field(description="the ball's x and y")]
    players: list[PlayerForecast] | None


@dataclass(frozen=True)
class Forecast:
    period: int | None
    time: float | None
    team: Team
    direction: Direction
    origin: Annotated[
        Floats, shown_as(tuple[float, float]), Field(description="the ball's x and y")
    ]
    progress: Annotated[
        Floats,
        shown_as(list[float]),
        Field(description="metres towards the goal, one for each step"),
    ]
    path: Annotated[
        Floats | None,
        shown_as(list[tuple[float, float]] | None),
        Field(description="the ball's x and y"),
    ]
    low: _End
    high: _End
    players: list[PlayerForecast] | None
    futures: Annotated[list[Future] | None, Field(description="the likeliest first")]

    def drawn(self, future: int | None = None) -> DrawnForecast:
        """Gives what is expected, or the future of that number, from 1."""
        sign = 1 if self.direction == "+x" else -1
        futures = self.futures or []
        chosen = futures[future - 1] if future else self
        path = chosen.path
        if path is None:
            path = self.origin + np.outer(sign * self.progress, (1, 0))
        interval = None
        if self.low is not None and self.high is not None and not future:
            interval = self.origin[0] + sign * np.array([self.low[-1], self.high[-1]])
        return DrawnForecast(
            ball=np.vstack([self.origin, path]),
            interval=interval,
            runs=[
                (p.team, p.estimated, np.vstack([p.origin, p.path])) for p in chosen.players or []
            ],
            others=[(f.chance, np.vstack([self.origin, f.path])) for f in futures if not future],
            chance=futures[future - 1].chance if future else None,
        )


def _whole(metres: Floats, unit: int = 1) -> Any:
    """Gives a count of `unit` centimetres."""
    return np.rint(metres.clip(-_LONGEST, _LONGEST) * (100 / unit)).astype(np.int16)


def _legs(metres: Floats, unit: int = 1) -> Any:
    """Each point is kept as its way from the last, which packs several times smaller."""
    legs = _whole(metres, unit)
    legs[..., 1:] = np.diff(legs)
    return legs


def centimetres(legs: Any, unit: int = 1) -> Floats:
    return np.asarray(legs.cumsum(-1, np.int16), np.float32) * unit


def encode(windows: Windows, made: Forecasts, squads: Ints) -> Weights:
    """`squads` gives the index among the match's players of each place in the two squads."""
    play = windows.play
    now = windows.moments
    ball = [
        part for part in (made.progress, made.sideways, made.low, made.high) if part is not None
    ]
    arrays = {
        "period": play.period[now],
        "time": play.time[now],
        "team": play.possession[now],
        "direction": play.direction[now],
        "origin": play.ball[now],
        "steps": _legs(np.stack(ball, 1)),
    }
    if made.slots is not None and made.offsets is not None and made.runs is not None:
        starts = play.ball[now, None] + made.offsets * play.direction[now, None, None]
        arrays["players"] = np.append(squads, NOBODY)[made.slots].astype(np.int16)
        arrays["estimated"] = play.is_estimated(now[:, None], made.slots)
        arrays["starts"] = _whole(starts)
        arrays["runs"] = _legs(made.runs, _PRECISION)
    if made.chances is not None and made.futures is not None:
        arrays["chances"] = made.chances
        arrays["futures"] = _legs(made.futures, _PRECISION)
    return arrays


def count_values(arrays: Weights) -> int:
    """Counts the numbers that `decode` would give."""
    rows, _, horizon = arrays["steps"].shape
    paths = arrays["players"].shape[1] if "players" in arrays else 0
    if "futures" in arrays:
        paths += arrays["futures"].shape[1] * (1 + paths)
    return int(arrays["steps"].size * 5 // 4 + rows * paths * 2 * horizon)


@dataclass(frozen=True)
class ForecastPaths:
    """These are on the pitch, in metres, with a row for each forecast. A path is steps × 2."""

    origin: Floats
    progress: Floats
    ball: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    players: Floats | None = None  # a path for each of the arrays' `players`
    future_ball: Floats | None = None  # a path for each future
    future_players: Floats | None = None  # futures × players × a path

    @classmethod
    def of(cls, arrays: Weights) -> "ForecastPaths":
        parts = centimetres(arrays["steps"])
        origin = np.rint(arrays["origin"] * 100)
        hats = knots(parts.shape[2])[1]

        def paths(legs: Any, starts: Floats) -> Floats:
            forward = arrays["direction"].reshape(-1, *[1] * (legs.ndim - 1))
            at_knots = centimetres(legs, _PRECISION) * forward
            moved = np.rint(hats.T @ at_knots.swapaxes(-1, -2))
            return np.ascontiguousarray((starts[..., None, :] + moved) / 100, np.float32)

        found = {"origin": origin / 100, "progress": parts[:, 0] / 100}
        if parts.shape[1] > 1:
            moved = np.stack([parts[:, 0], parts[:, 1]], -1) * arrays["direction"][:, None, None]
            found["ball"] = (origin[:, None] + moved) / 100
            found |= {"low": parts[:, 2] / 100, "high": parts[:, 3] / 100}
        if "runs" in arrays:
            found["players"] = paths(arrays["runs"], arrays["starts"])
        if (futures := arrays.get("futures")) is not None:
            found["future_ball"] = paths(futures[:, :, 0], origin[:, None])
            if "runs" in arrays:
                found["future_players"] = paths(futures[:, :, 1:], arrays["starts"][:, None])
        return cls(**found)


def decode(arrays: Weights, players: Sequence[Player]) -> list[Forecast]:
    paths = ForecastPaths.of(arrays)

    def of(values: Floats | None, at: int | tuple[int, int]) -> Any:
        return None if values is None else values[at]

    def people(row: int, runs: Floats | None) -> list[PlayerForecast] | None:
        if runs is None:
            return None
        starts = arrays["starts"][row] / np.float32(100)
        unseen = arrays["estimated"][row].tolist()
        listed = sorted((index, at) for at, index in enumerate(arrays["players"][row].tolist()))
        return [
            PlayerForecast(players[index].id, players[index].team, unseen[at], starts[at], runs[at])
            for index, at in listed
            if index != NOBODY
        ]

    def futures(row: int) -> list[Future] | None:
        if paths.future_ball is None:
            return None
        each = zip(arrays["chances"][row].tolist(), paths.future_ball[row], strict=True)
        return [
            Future(round(chance, 4), ball, people(row, of(paths.future_players, (row, at))))
            for at, (chance, ball) in enumerate(each)
        ]

    columns = (arrays[name].tolist() for name in ("period", "time", "team", "direction"))
    return [
        Forecast(
            period=period,
            time=time,
            team=TEAMS[team],
            direction="+x" if sign > 0 else "-x",
            origin=paths.origin[row],
            progress=paths.progress[row],
            path=of(paths.ball, row),
            low=of(paths.low, row),
            high=of(paths.high, row),
            players=people(row, of(paths.players, row)),
            futures=futures(row),
        )
        for row, (period, time, team, sign) in enumerate(zip(*columns, strict=True))
    ]
