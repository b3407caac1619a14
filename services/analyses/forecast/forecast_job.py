"""The `forecast` job: a forecast at every moment of a match at which one can be made."""

from collections.abc import Iterator
from typing import Any, Literal

import orjson
from pydantic import BaseModel, Field

from models.domain.types import TEAMS, InputError, Label, Schema, Team
from models.forecast.play import RATE
from models.forecast.settings import Horizon
from models.forecast.windows import Windows, every_window
from services.analyses.forecast import forecasters, forecasts
from services.analyses.forecast.forecasts import READING, STREAM, ForecastSpec
from services.core.errors import LimitError
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span

CHUNK = 512  # windows


class ForecastRequest(Schema):
    kind: Literal["forecast"]
    match_id: Label
    forecaster_id: Label | None = Field(
        default=None, description="the sport's default, if left out"
    )
    horizon: Horizon | None = Field(default=None, description="narrows the choice of that default")
    stride: int = Field(default=1, ge=1, le=600, description="tenths of a second between forecasts")


class BriefForecast(BaseModel):
    period: int
    time: float
    team: Team
    progress: list[float] = Field(description="metres towards the goal, one for each step")


class ForecastResult(Result, ForecastSpec):
    kind: Literal["forecast"] = "forecast"
    step: float = Field(default=1 / RATE, description="seconds")
    forecasts: list[BriefForecast]
    _encoded: bytes = b"[]"

    def model_dump_json(self, **_: Any) -> str:
        """A match has millions of steps, which the job's threads have already encoded."""
        whole = self.model_dump() | {"forecasts": orjson.Fragment(self._encoded)}
        return orjson.dumps(whole).decode()


def _plan(backend: Backend, tenant: str, request: ForecastRequest) -> Plan:
    match = matches.get(backend, tenant, request.match_id)
    limit = backend.settings
    forecasts.check_forecastable(match, "match_id")
    info = forecasters.choose(
        backend,
        tenant,
        request.forecaster_id,
        match.sport,
        request.horizon,
        bool(match.players),
        match.simulated,
    )
    ticks = match.frames * RATE / (match.frame_rate or 1)
    if (steps := int(ticks * info.horizon / request.stride)) > limit.max_response_values:
        what = f"stride: choose a longer one, since {steps:,} steps are too many for one result"
        raise LimitError(what, limit.max_response_values, "max_response_values")
    spec = ForecastSpec(
        match_id=match.id,
        forecaster_id=info.forecaster_id,
        architecture=info.architecture,
        horizon=info.horizon,
        stride=request.stride,
        trained_on_match=match.id in info.data.match_ids,
        simulated=match.simulated or info.simulated,
        ball="tracked" if match.ball_tracked else "reconstructed",
    )
    return Plan(spec, [match.ingest_job, info.forecaster_id], match.id)


def _windows(context: JobContext, spec: ForecastSpec) -> Windows:
    tracking = forecasts.read_play(context, [spec.match_id])
    windows = every_window(tracking, spec.horizon)
    if not len(windows):
        raise InputError(
            f"match_id: no team has the ball after {spec.horizon / RATE:g} s of play without "
            "a stoppage, which this forecaster looks back on; use one with a shorter horizon"
        )
    kept = forecasts.on_stride(tracking.time[windows.moments], spec.stride)
    if not kept.any():
        raise InputError("stride: it passes over every window; choose a shorter one")
    return windows[kept]


def _run(context: JobContext, spec: ForecastSpec) -> ForecastResult:
    info = forecasters.get(context.backend, context.claim.tenant, spec.forecaster_id)
    forecaster = forecasters.load(context.backend, info)
    windows = _windows(context, spec)
    now = windows.moments
    encoded = list[bytes]()
    parts = list(chunks.split(windows.play.period[now], windows.play.time[now], CHUNK))

    def compute(part: tuple[slice, Span]) -> tuple[Chunk, bytes]:
        batch = windows[part[0]]
        arrays = forecasts.encode(batch, forecaster.predict(batch))
        columns = [arrays[name].tolist() for name in ("period", "time", "team")]
        progress = forecasts.centimetres(arrays["steps"][:, 0]) / 100
        rows = [
            {"period": period, "time": time, "team": TEAMS[team], "progress": steps}
            for period, time, team, steps in zip(*columns, progress, strict=True)
        ]
        listed = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        return Chunk(STREAM, part[1], chunks.pack(arrays)), listed

    def computed() -> Iterator[Chunk]:
        for chunk, listed in context.mapper(READING, 1 - READING)(compute, parts):
            encoded.append(listed)
            yield chunk

    context.store(computed())
    result = ForecastResult(**dict(spec), forecasts=[])
    result._encoded = b"[%b]" % b",".join(encoded)
    return result


JOB_TYPE = JobType(ForecastSpec, ForecastResult, _run, ForecastRequest, _plan)
