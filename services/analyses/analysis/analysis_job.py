"""The `analysis` job: a match's moments, passes, runs and players."""

from typing import Literal

import polars as pl

from models.analysis.analyse import TABLES, Analysis, AnalysisSummary
from models.domain.match import Match
from models.domain.types import Label
from services.analyses.analysis import tables
from services.analyses.calibration.parameter_sets import base_params
from services.analyses.timing.timing_choice import TimingChoice
from services.analyses.timing.timing_job import TimingSpec, store_runs
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.storage.backend import Backend


class AnalysisRequest(TimingChoice):
    """The choices are those of the `timing` job. `params` hold for threat and passes too."""

    kind: Literal["analysis"]
    match_id: Label


class AnalysisSpec(TimingSpec):
    """The routes for runs read this as a timing job's."""


class AnalysisResult(Result, AnalysisSummary, AnalysisSpec):
    kind: Literal["analysis"] = "analysis"


def _plan(backend: Backend, tenant: str, request: AnalysisRequest) -> Plan:
    match = matches.get(backend, tenant, request.match_id)
    base = base_params(backend, tenant, request, match, request.control(match.sport))
    spec = AnalysisSpec(**dict(request.setup(match, base)), match_id=match.id, named=None)
    return Plan(spec, [match.ingest_job], match.id)


def _run(context: JobContext, spec: AnalysisSpec) -> AnalysisResult:
    match = matches.load(context.backend, matches.for_job(context, spec.match_id))

    def find_runs(match: Match) -> pl.DataFrame:
        return store_runs(context, match, spec, context.mapper(0.3, 0.65)).table()

    analysis = Analysis(match, spec.params, find_runs, spec.match_id, context.in_threads)
    for done, name in enumerate(TABLES):
        context.report(max(context.progress, 0.15 * min(done, 2)))
        if (table := analysis.table(name)) is not None and name != "runs":
            context.store([tables.to_chunk(name, table)])
    return AnalysisResult(**dict(spec), **dict(analysis.summary()))


JOB_TYPE = JobType(AnalysisSpec, AnalysisResult, _run, AnalysisRequest, _plan)
