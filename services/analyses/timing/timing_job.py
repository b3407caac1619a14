"""The `timing` job: each off-ball run, and what starting it earlier or later would have won."""

from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from models.domain.match import BallSource
from models.domain.params import LONGEST_RUN
from models.domain.types import InputError, Label
from models.timing.ticks import count
from services.analyses.timing.timing_setup import TimingChoice, TimingSetup, check_continuous
from services.analyses.timing.valued_runs import NamedRun, ValuedRun, value_runs
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.storage import chunks
from services.storage.backend import Backend

MAX_NAMED_RUNS = 10_000


class TimingRequest(TimingChoice):
    kind: Literal["timing"]
    match_id: Label
    runs: Annotated[list[NamedRun], Field(min_length=1, max_length=MAX_NAMED_RUNS)] | None = Field(
        default=None, description="value these runs, and detect none"
    )


class TimingSpec(TimingSetup):
    match_id: str
    named: list[NamedRun] | None = Field(description="the request's `runs`")


class TimingResult(Result, TimingSpec):
    kind: Literal["timing"] = "timing"
    simulated: bool
    ball: BallSource
    runs: list[ValuedRun]


def _plan(backend: Backend, tenant: str, request: TimingRequest) -> Plan:
    match = matches.get(backend, tenant, request.match_id)
    check_continuous(match, "match_id")
    players, periods = {p.id for p in match.players}, {p.period: p for p in match.periods}
    for at, run in enumerate(request.runs or []):
        if run.player not in players:
            raise InputError(f"runs.{at}.player: there is no player {run.player!r}")
        if not (period := periods.get(run.period)):
            raise InputError(f"runs.{at}.period: the match has no period {run.period}")
        if not period.start <= run.start < period.end:
            tracked = f"period {run.period} is tracked from {period.start:g} to {period.end:g} s"
            raise InputError(f"runs.{at}.start: {tracked}")
        if run.end is not None and not 0 < count(run.end) - count(run.start) <= count(LONGEST_RUN):
            raise InputError(f"runs.{at}.end: must be 0.1 to {LONGEST_RUN:g} s after the start")
    setup = request.setup(backend, tenant, match)
    spec = TimingSpec(**dict(setup), match_id=match.id, named=request.runs)
    return Plan(spec, [match.ingest_job], match.id)


def _table(runs: list[ValuedRun]) -> pl.DataFrame:
    """What a list is filtered and sorted by, beside each run as JSON."""
    schema = {"player": pl.String, "team": pl.String, "period": pl.Int16}
    schema |= dict.fromkeys(("start", "lost", "v_timing", "v_real", "best_shift"), pl.Float64)
    columns = {name: [getattr(run, name) for run in runs] for name in schema}
    json = pl.Series([run.model_dump_json() for run in runs], dtype=pl.String)
    return pl.DataFrame(columns, schema).with_columns(json=json)


def _run(context: JobContext, spec: TimingSpec) -> TimingResult:
    match = matches.for_job(context, spec.match_id)
    frames = matches.frames(context.backend, match)
    runs = value_runs(frames, match.players, spec, spec.named, context.mapper())
    context.store([chunks.table_chunk("runs", _table(runs))])
    return TimingResult(**dict(spec), simulated=match.simulated, ball=match.ball, runs=runs)


JOB_TYPE = JobType(TimingSpec, TimingResult, _run, TimingRequest, _plan)
