"""The `timing` job: each off-ball run, its threat, and what another timing would have won."""

from typing import Literal

import polars as pl
from pydantic import Field

from models.domain.match import BallSource, Match
from models.domain.types import Label, Mapper
from models.timing.match_runs import MatchRuns, match_runs
from models.timing.setup import TimingSetup
from models.timing.valued_runs import NamedRun, Run, ValuedRun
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
    lacks: str | None = Field(default=None, description="why the runs have no values")
    runs: list[ValuedRun | Run]


def _plan(backend: Backend, tenant: str, request: TimingRequest) -> Plan:
    match = matches.get(backend, tenant, request.match_id)
    check_continuous(match, "match_id", f"match {match.id}", one_team=True)
    request.check_runs(match)
    base = base_params(backend, tenant, request, match, request.control(match.sport))
    setup = request.setup(match, base)
    spec = TimingSpec(**dict(setup), match_id=match.id, named=request.runs)
    return Plan(spec, [match.ingest_job], match.id)


def store_runs(
    context: JobContext, match: Match, spec: TimingSpec, each: Mapper | None = None
) -> MatchRuns:
    """Find and value the match's runs, and store what the routes for runs read."""
    found = match_runs(match, spec, spec.named, each or context.mapper())
    stored = [chunks.table_chunk("runs", found.table())]
    if found.defence:
        weights = pl.DataFrame({"weight": found.defence.weights.ravel()})
        stored.append(chunks.table_chunk("defence", weights))
    context.store(stored)
    return found


def _run(context: JobContext, spec: TimingSpec) -> TimingResult:
    match = matches.for_job(context, spec.match_id)
    found = store_runs(context, matches.load(context.backend, match), spec)
    about = {"simulated": match.simulated, "ball": match.ball, "lacks": found.lacks}
    return TimingResult(**dict(spec), **about, runs=found.runs)


JOB_TYPE = JobType(TimingSpec, TimingResult, _run, TimingRequest, _plan)
