"""The `timing` job: each off-ball run, and what starting it earlier or later would have won."""

from typing import Literal

import polars as pl
from pydantic import Field

from models.domain.match import BallSource
from models.domain.types import Label
from models.timing.setup import TimingSetup
from models.timing.valued_runs import NamedRun, ValuedRun, value_runs
from services.analyses.calibration.parameter_sets import base_params
from services.analyses.timing.timing_choice import RunsChoice, check_continuous
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.storage import chunks
from services.storage.backend import Backend


class TimingRequest(RunsChoice):
    kind: Literal["timing"]
    match_id: Label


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
    check_continuous(match, "match_id", f"match {match.id}")
    request.check_runs(match)
    base = base_params(backend, tenant, request, match, request.control(match.sport))
    setup = request.setup(match, base)
    spec = TimingSpec(**dict(setup), match_id=match.id, named=request.runs)
    return Plan(spec, [match.ingest_job], match.id)


def _table(runs: list[ValuedRun]) -> pl.DataFrame:
    """The columns that a list is filtered and sorted by stand beside each run as JSON."""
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
