"""Forecasts on the pitch: stored for a match, or made at once from a posted window."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from models.domain.match import BallSource
from models.domain.pitch import Pitch
from models.domain.types import (
    TEAMS,
    Direction,
    Flags,
    Floats,
    InputError,
    Label,
    Schema,
    Team,
    Times,
)
from models.forecast import play
from models.forecast.forecaster import Forecasts
from models.forecast.live import Lookback
from models.forecast.play import RATE, CausalPlay
from models.forecast.settings import Architecture, Horizon
from models.forecast.weights import Weights
from models.forecast.windows import Windows
from models.sports import SPORTS, SportName
from services.analyses.forecast import forecasters
from services.core.choices import RequestChoices
from services.core.errors import LimitError, check_response_size
from services.core.json_arrays import shown_as
from services.jobs.job_type import JobContext
from services.jobs.records import Finished
from services.matches import matches
from services.matches.match_sets import of_one_sport
from services.matches.matches import StoredMatch
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Window

STREAM = "forecasts"
READING = 0.05  # of a job's progress
_LONGEST = 300  # m; in centimetres that fits 16 bits

_End = Annotated[
    Floats | None,
    shown_as(list[float] | None),
    Field(description="an end of the 80% interval of progress"),
]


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


class ForecastSpec(BaseModel):
    match_id: str
    forecaster_id: str
    architecture: Architecture
    horizon: int
    stride: int
    trained_on_match: bool = Field(description="if so, most of these windows are not held out")
    simulated: bool = Field(description="the match is, or any that the forecaster learned from")
    ball: BallSource


@dataclass(frozen=True)
class StoredForecasts:
    job_id: str
    choices: RequestChoices
    forecaster_id: str
    architecture: Architecture
    horizon: int
    step: Annotated[float, Field(description="seconds")]
    simulated: bool
    ball: BallSource
    forecasts: list[Forecast]


class LiveRequest(Schema):
    window: Lookback
    forecaster_id: Label | None = Field(
        default=None, description="the sport's default, if left out"
    )
    sport: SportName | None = None
    horizon: Horizon | None = None
    pitch: Pitch | None = Field(default=None, description="the sport's own, if left out")


@dataclass(frozen=True)
class LiveForecast(Forecast):
    forecaster_id: str
    architecture: Architecture
    step: Annotated[float, Field(description="seconds")]
    simulated: Annotated[bool, Field(description="the forecaster learned from a simulated match")]


def check_forecastable(match: StoredMatch, field: str) -> None:
    if match.ball == "none":
        advice = "upload it with a ball, or with events from which one can be reconstructed"
        raise InputError(f"{field}: match {match.id} has no ball; {advice}")
    if match.snapshots or not match.frame_rate:
        raise InputError(f"{field}: match {match.id} has lone frames; forecasts need tracking")


def training_matches(backend: Backend, tenant: str, match_ids: list[str]) -> list[StoredMatch]:
    """Orders the matches by upload, so that the same matches always give the same split."""
    found = of_one_sport(backend, tenant, match_ids)
    for match in found:
        check_forecastable(match, "match_ids")
    return sorted(found, key=lambda match: (match.created_at, match.id))


def read_play(context: JobContext, match_ids: list[str]) -> CausalPlay:
    plays = []
    for match_id in match_ids:
        match = matches.load(context.backend, matches.for_job(context, match_id))
        plays.append(play.from_match(match))
        context.report(READING * len(plays) / len(match_ids))
    return play.join(plays)


def on_stride(time: Times, stride: int) -> Flags:
    return np.asarray(np.rint(time * RATE) % stride == 0)


def encode(windows: Windows, forecasts: Forecasts) -> Weights:
    """Stores each step in centimetres from the last, which packs several times smaller."""
    play = windows.play
    now = windows.moments
    metres = np.stack([part for part in vars(forecasts).values() if part is not None], 1)
    steps = np.rint(metres.clip(-_LONGEST, _LONGEST) * 100).astype(np.int16)
    steps[..., 1:] = np.diff(steps)
    return {
        "period": play.period[now],
        "time": play.time[now],
        "team": play.possession[now],
        "direction": play.direction[now],
        "origin": play.ball[now],
        "steps": steps,
    }


def centimetres(steps: Any) -> Floats:
    return np.asarray(steps.cumsum(-1, np.int16), np.float32)


def _decode(arrays: Weights) -> list[Forecast]:
    parts = centimetres(arrays["steps"])
    origin = np.rint(arrays["origin"] * 100)
    absent: Any = [None] * len(parts)
    path = low = high = absent
    if parts.shape[1] > 1:
        moved = np.stack([parts[:, 0], parts[:, 1]], -1) * arrays["direction"][:, None, None]
        path, low, high = (origin[:, None] + moved) / 100, parts[:, 2] / 100, parts[:, 3] / 100
    columns = (
        arrays["period"].tolist(),
        arrays["time"].tolist(),
        [TEAMS[team] for team in arrays["team"].tolist()],
        ["+x" if sign > 0 else "-x" for sign in arrays["direction"].tolist()],
        *(origin / 100, parts[:, 0] / 100, path, low, high),
    )
    return [Forecast(*row) for row in zip(*columns, strict=True)]


def stored(backend: Backend, job: Finished, window: Window, stride: int) -> StoredForecasts:
    spec = ForecastSpec.model_validate_json(job.spec)
    with backend.read() as db:
        arrays = chunks.read_arrays(db, job.id, STREAM, window)
    kept = on_stride(arrays["time"], stride)
    arrays = {name: array[kept] for name, array in arrays.items()}
    check_response_size(arrays["steps"].size * 5 // 4, backend.settings)
    return StoredForecasts(
        job_id=job.id,
        choices=job.choices,
        forecaster_id=spec.forecaster_id,
        architecture=spec.architecture,
        horizon=spec.horizon,
        step=1 / RATE,
        simulated=spec.simulated,
        ball=spec.ball,
        forecasts=_decode(arrays),
    )


def live(backend: Backend, tenant: str, request: LiveRequest) -> LiveForecast:
    window = request.window
    most = backend.settings.max_people
    if len(window.players) > most:
        raise LimitError("window.players: too many", most, "max_people")
    # The latest frame of a player is not read, as in training.
    players = any(any(player.positions[-2:-1]) for player in window.players)
    info = forecasters.choose(
        backend, tenant, request.forecaster_id, request.sport, request.horizon, players
    )
    forecaster = forecasters.load(backend, info)
    pitch = request.pitch or SPORTS[info.sport].pitch
    windows = window.windows(info.sport, pitch, info.horizon, recent=not forecaster.is_network)
    arrays = encode(windows, forecaster.predict(windows))
    if window.direction == "-x":
        arrays |= {name: -arrays[name] for name in ("direction", "origin")}
    forecast = replace(_decode(arrays)[0], period=None, time=None, team=window.attacking_team)
    return LiveForecast(
        **vars(forecast),
        forecaster_id=info.forecaster_id,
        architecture=info.architecture,
        step=1 / RATE,
        simulated=info.simulated,
    )
