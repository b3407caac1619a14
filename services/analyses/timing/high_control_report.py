"""The `high_control` report: the share of the pitch that the attack holds, by possession."""

from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import BaseModel, Field

from models.domain.match import Match
from models.domain.pitch import GridSize
from models.domain.types import Floats, Ints, Mapper
from models.timing.high_control import Possession, PossessionEnd, possessions, spells
from models.timing.stoppages import stopped
from models.timing.summaries import Distribution
from models.timing.ticks import RATE, resample
from services.analyses.maps.map_setup import MapChoice, MapSetup
from services.analyses.timing.run_reports import OverMatches
from services.analyses.timing.timing_setup import ControlChoice, WholeTicks
from services.core.errors import LimitError
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches import matches
from services.matches.match_sets import ReportResult, provenance, squads
from services.storage.backend import Backend

CELLS_AT_ONCE = 800_000


class Thresholds(BaseModel):
    threshold: float = Field(default=0.7, ge=0, le=1, description="a cell counts above this")
    ratio_threshold: float = Field(default=0.4, ge=0, le=1, description="for `seconds_above`")
    bin_seconds: Annotated[float, Field(ge=0.1, le=600), WholeTicks] = 5
    min_seconds: float = Field(
        default=5, ge=0, le=600, description="shorter possessions are left out"
    )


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
    found, limits, setups = request.find(backend, tenant), backend.settings, {}
    for match in found:
        choice = MapChoice(model=request.control(match.sport), grid=request.grid)
        params = request.for_match(backend, tenant, match, choice.model)
        setups[match.id] = setup = choice.setup(match.sport, match.pitch, params, limits)
        cells = round(match.playable_frames * RATE / (match.frame_rate or RATE)) * setup.grid.cells
        if cells > limits.max_job_cells:
            size = f"grid: match {match.id} would take {cells:,} cells"
            raise LimitError(size, limits.max_job_cells, "max_job_cells")
    thresholds = {name: getattr(request, name) for name in Thresholds.model_fields}
    spec = HighControlSpec(**thresholds, matches=setups)
    return Plan(spec, [match.ingest_job for match in found])


def measure(
    match: Match,
    setup: MapSetup,
    rules: Thresholds,
    each: Mapper = map,
) -> list[Possession]:
    ticks = resample(match.frames, match.info.players)
    dead = stopped(ticks.frames, match.info, match.events)
    found, wanted = spells(ticks, dead, rules.min_seconds), np.zeros(len(ticks.frames), np.bool_)
    for spell in found:
        wanted[spell] = True
    rows = np.flatnonzero(wanted & ticks.frames.playable(ticks.players))
    size = max(1, CELLS_AT_ONCE // setup.grid.cells)
    batches: list[Ints] = [rows[at : at + size] for at in range(0, len(rows), size)]

    def compute(batch: Ints) -> Floats:
        values = setup.compute(ticks.frames[batch].scenes(ticks.players)).values
        return np.asarray(np.count_nonzero(values > rules.threshold, axis=1) / setup.grid.cells)

    ratio = np.full(len(wanted), np.nan, np.float32)
    for batch, values in zip(batches, each(compute, batches), strict=True):
        ratio[batch] = values
    return possessions(ticks, dead, match, found, ratio, rules.bin_seconds, rules.ratio_threshold)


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
    found, share = (
        [matches.for_job(context, match_id) for match_id in spec.matches],
        1 / len(spec.matches),
    )
    measured: list[MatchPossession] = []
    for at, match in enumerate(found):
        each, names = context.mapper(at * share, share), squads(match)
        measured += (
            MatchPossession(**dict(one), match_id=match.id, team_name=names[one.team])
            for one in measure(
                matches.load(context.backend, match), spec.matches[match.id], spec, each
            )
        )
    outcomes = [_summary(outcome, measured) for outcome in get_args(PossessionEnd)]
    return HighControlResult(
        **dict(spec), **provenance(found), outcomes=outcomes, possessions=measured
    )


REPORT = JobType(HighControlSpec, HighControlResult, _run, HighControlRequest, _plan)
