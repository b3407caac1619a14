"""The `evaluation` report: the space paper's tests of OBSO and BIMOS, on any matches."""

from collections import defaultdict
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from models.calibration.evaluation import Fits, Skills, joined, skills
from models.calibration.team_form import Correlations, Indicators, Measured, correlations, measure
from models.domain.types import InputError, Team
from models.space import score
from models.space.model import CONTROLS
from models.sports import SPORTS
from services.analyses.calibration.parameter_sets import base_params
from services.analyses.calibration.params_choice import ParamsChoice
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches import matches
from services.matches.match_sets import MatchIds, ReportResult, provenance, squads, with_scenes
from services.storage.backend import Backend


class EvaluationRequest(ParamsChoice):
    kind: Literal["report"]
    report: Literal["evaluation"]
    match_ids: MatchIds = Field(description="in order of play, unless all have dates")


class MatchParams(BaseModel):
    match_id: str
    params: Fits


class EvaluationSpec(BaseModel):
    report: Literal["evaluation"] = "evaluation"
    matches: list[MatchParams] = Field(description="in order of play")


class TeamMatch(Indicators):
    match_id: str
    team: Team
    team_name: str


class EvaluationResult(ReportResult, EvaluationSpec):
    next_match: Correlations = Field(description="a team is known by its name")
    shots: Skills = Field(description="each model's value at the shots, as the chance of a goal")
    passes: Skills = Field(description="each model's value where the passes ended")
    teams: list[TeamMatch]


def _plan(backend: Backend, tenant: str, request: EvaluationRequest) -> Plan:
    found = with_scenes(backend, tenant, request.match_ids)
    chosen = []
    if all(match.date for match in found):
        found.sort(key=lambda match: str(match.date))
    for match in found:
        if not match.events:
            raise InputError(f"match_ids: {match.id} has no events; send some with its shots")
        params = {
            control: request.over(
                base_params(backend, tenant, request, match, control), match.players
            )
            for control in CONTROLS
        }
        score.required(params["ppcf"])
        chosen.append(MatchParams(match_id=match.id, params=params))
    return Plan(EvaluationSpec(matches=chosen), [match.ingest_job for match in found])


def _run(context: JobContext, spec: EvaluationSpec) -> EvaluationResult:
    found = [matches.for_job(context, one.match_id) for one in spec.matches]
    done = list[Measured]()

    def one(at: int) -> Measured:
        match = matches.load(context.backend, found[at])
        params = spec.matches[at].params
        sport = SPORTS[match.info.sport].on(match.info.pitch)
        return measure(match, sport, params, lambda: context.report(len(done) / len(found)))

    teams = []
    names = squads(found)
    seasons = defaultdict[str, list[Indicators]](list)
    for match, measured in zip(found, context.in_threads(one, range(len(found)), 1), strict=True):
        done.append(measured)
        for team, name in names[match.id].items():
            own = measured.teams[team]
            teams.append(TeamMatch(**dict(own), match_id=match.id, team=team, team_name=name))
            seasons[name].append(own)
    return EvaluationResult(
        **dict(spec),
        **provenance(found),
        next_match=correlations(list(seasons.values())),
        shots=skills(joined([m.shots for m in done]), np.concatenate([m.goals for m in done])),
        passes=skills(
            joined([m.passes for m in done]), np.concatenate([m.completed for m in done])
        ),
        teams=teams,
    )


REPORT = JobType(EvaluationSpec, EvaluationResult, _run, EvaluationRequest, _plan)
