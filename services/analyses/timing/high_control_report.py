"""The `high_control` report: the share of the pitch that the attack holds, by possession."""

from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, Field

from models.domain.pitch import GridSize
from models.space.map_setup import MapSetup
from models.timing.high_control import (
    Possession,
    PossessionEnd,
    Thresholds,
    measure,
)
from models.timing.summaries import Distribution
from models.timing.ticks import RATE
from services.analyses.calibration.parameter_sets import base_params
from services.analyses.maps.map_choice import MapChoice
from services.analyses.timing.run_reports import OverMatches
from services.analyses.timing.timing_choice import ControlChoice
from services.core.errors import LimitError
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches import matches
from services.matches.match_sets import ReportResult, provenance, squads
from services.storage.backend import Backend


class HighControlRequest(Thresholds, OverMatches, ControlChoice):
    report: Literal["high_control"]
    grid: GridSize | None = Field(default=None, description="the sport's own, if left out")


class HighControlSpec(Thresholds):
    report: Literal["high_control"] = "high_control"
    matches: dict[str, MapSetup] = Field(description="by id, how each match's maps are computed")


class MatchPossession(Possession):
    match_id: str
    team_name: str


class OutcomeSummary(BaseModel):
    outcome: PossessionEnd
    possessions: int
    above: int = Field(description="possessions whose peak is above `ratio_threshold`")
    peak: Distribution
    mean_seconds_above: float | None


class HighControlResult(ReportResult, HighControlSpec):
    outcomes: list[OutcomeSummary]
    possessions: list[MatchPossession]


def _plan(backend: Backend, tenant: str, request: HighControlRequest) -> Plan:
    found = request.find(backend, tenant)
    limits = backend.settings
    setups = {}
    for match in found:
        choice = MapChoice(model=request.control(match.sport), grid=request.grid)
        base = base_params(backend, tenant, request, match, choice.model)
        params = request.over(base, match.players)
        setups[match.id] = setup = choice.setup(match.sport, match.pitch, params, limits)
        cells = round(match.playable_frames * RATE / (match.frame_rate or RATE)) * setup.grid.cells
        if cells > limits.max_job_cells:
            size = f"grid: match {match.id} would take {cells:,} cells"
            raise LimitError(size, limits.max_job_cells, "max_job_cells")
    thresholds = {name: getattr(request, name) for name in Thresholds.model_fields}
    spec = HighControlSpec(**thresholds, matches=setups)
    return Plan(spec, [match.ingest_job for match in found])


def _summary(outcome: PossessionEnd, measured: list[MatchPossession]) -> OutcomeSummary:
    own = [one for one in measured if one.outcome == outcome]
    seconds = [one.seconds_above for one in own]
    return OutcomeSummary(
        outcome=outcome,
        possessions=len(own),
        above=np.count_nonzero(seconds),
        peak=Distribution.of([one.peak for one in own], 0, 1, 10),
        mean_seconds_above=round(sum(seconds) / len(own), 2) if own else None,
    )


def _run(context: JobContext, spec: HighControlSpec) -> HighControlResult:
    found = [matches.for_job(context, match_id) for match_id in spec.matches]
    share = 1 / len(found)
    names = squads(found)
    measured: list[MatchPossession] = []
    for at, match in enumerate(found):
        each = context.mapper(at * share, share)
        measured += (
            MatchPossession(**dict(one), match_id=match.id, team_name=names[match.id][one.team])
            for one in measure(
                matches.load(context.backend, match), spec.matches[match.id], spec, each
            )
        )
    outcomes = [_summary(outcome, measured) for outcome in get_args(PossessionEnd)]
    return HighControlResult(
        **dict(spec), **provenance(found), outcomes=outcomes, possessions=measured
    )


REPORT = JobType(HighControlSpec, HighControlResult, _run, HighControlRequest, _plan)
