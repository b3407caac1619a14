"""The `run_values` report: each team's distributions of peak V_frame and of V_timing."""

from typing import Literal

from pydantic import BaseModel, Field

from models.timing.summaries import Distribution, VerdictCounts
from models.timing.valued_runs import ValuedRun
from services.analyses.timing.run_reports import RunsRequest, RunsSpec
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches.match_sets import ReportResult, provenance, squads
from services.storage.backend import Backend


class RunValuesRequest(RunsRequest):
    report: Literal["run_values"]
    bins: int = Field(default=10, ge=1, le=100, description="of a histogram, for each unit")


class RunValuesSpec(RunsSpec):
    report: Literal["run_values"] = "run_values"
    bins: int


class TeamRunValues(BaseModel):
    team: str = Field(description="its name or, where it has none, the match and the side")
    runs: int
    verdicts: VerdictCounts | None = None
    peak_v_frame: Distribution
    v_timing: Distribution


class RunValuesResult(ReportResult, RunValuesSpec):
    teams: list[TeamRunValues]


def _plan(backend: Backend, tenant: str, request: RunValuesRequest) -> Plan:
    setups, inputs = request.setups(backend, tenant)
    return Plan(RunValuesSpec(matches=setups, bins=request.bins), inputs)


def summarise(team: str, runs: list[ValuedRun], bins: int) -> TeamRunValues:
    timings = [run.v_timing for run in runs if run.v_timing is not None]
    return TeamRunValues(
        team=team,
        runs=len(runs),
        verdicts=VerdictCounts.count(run.verdict for run in runs),
        peak_v_frame=Distribution.of([run.peak_v_frame for run in runs], 0, 1, bins),
        v_timing=Distribution.of(timings, -1, 1, 2 * bins),
    )


def _run(context: JobContext, spec: RunValuesSpec) -> RunValuesResult:
    valued = list(spec.valued(context))
    found = [match for match, _ in valued]
    names = squads(found)
    by_team: dict[str, list[ValuedRun]] = {}
    for match, runs in valued:
        for side, name in names[match.id].items():
            by_team.setdefault(name, []).extend(one for one in runs if one.team == side)
    teams = [summarise(name, runs, spec.bins) for name, runs in by_team.items()]
    return RunValuesResult(**dict(spec), **provenance(found), teams=teams)


REPORT = JobType(RunValuesSpec, RunValuesResult, _run, RunValuesRequest, _plan)
