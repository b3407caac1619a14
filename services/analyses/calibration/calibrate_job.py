"""The `calibrate` job: a named parameter set, fitted to a tenant's own matches."""

from dataclasses import replace
from typing import Literal, get_args

from pydantic import BaseModel, Field

from models.calibration import attempts
from models.calibration.calibrate import (
    LEAST_TRACKED,
    FitTarget,
    HeldOut,
    Sample,
    calibrate,
    paces,
    seconds_at_speeds,
)
from models.calibration.evaluation import Fits
from models.domain.match import BallSource, Player
from models.domain.types import InputError, Label, Times
from models.preparation.identities import PlayerIdentity, player_identities
from models.space.model import CONTROLS
from models.sports import SPORTS, SportName
from services.analyses.calibration import parameter_sets
from services.analyses.calibration.parameter_sets import ParameterSet, TopSpeed
from services.analyses.calibration.params_choice import ParamsChoice
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.matches.match_sets import MatchIds, provenance, with_scenes
from services.storage.backend import Backend

_READING = 0.2  # of the progress


class Choices(BaseModel):
    name: Label = Field(description="what other jobs call the set, in `parameter_set`")
    match_ids: MatchIds
    fit: tuple[FitTarget, ...] = Field(default=get_args(FitTarget), min_length=1, max_length=4)
    folds: int = Field(default=5, ge=2, le=10)
    sees_players: bool = Field(default=True, description="false fits a score of the place alone")


class CalibrateRequest(Choices, ParamsChoice):
    """`params` and `parameter_set` give the values that the fit starts from."""

    kind: Literal["calibrate"]


class CalibrateSpec(Choices):
    sport: SportName
    start: Fits


class CalibrateResult(Result, ParameterSet, CalibrateSpec):
    kind: Literal["calibrate"] = "calibrate"
    simulated: bool = Field(description="any match is")
    ball: BallSource = Field(description="`reconstructed` if any match's is")
    passes: HeldOut | None
    shots: HeldOut | None
    threat: HeldOut | None = None
    skipped: dict[FitTarget, str] = Field(description="what keeps its starting values, and why")


def _plan(backend: Backend, tenant: str, request: CalibrateRequest) -> Plan:
    found = with_scenes(backend, tenant, request.match_ids)
    sport = found[0].sport
    base = dict.fromkeys(CONTROLS, SPORTS[sport].params)
    if request.params.players:
        raise InputError("params.players: ids differ between matches, so calibrate takes none")
    if request.parameter_set:
        base = parameter_sets.find(backend, tenant, request.parameter_set, sport).params
    choices = {name: getattr(request, name) for name in Choices.model_fields}
    choices |= {"match_ids": [match.id for match in found], "fit": sorted(set(request.fit))}
    start = {control: request.over(params, []) for control, params in base.items()}
    spec = CalibrateSpec(**choices, sport=sport, start=start)
    return Plan(spec, [match.ingest_job for match in found], subject=request.name)


def _run(context: JobContext, spec: CalibrateSpec) -> CalibrateResult:
    found = [matches.for_job(context, match_id) for match_id in spec.match_ids]
    samples = list[Sample]()
    identities = {stored.id: player_identities(stored, stored.id) for stored in found}
    spent: dict[str, Times] = {}
    people: dict[str, tuple[Player, PlayerIdentity]] = {}
    for stored in found:
        context.report(_READING * len(samples) / len(found))
        match = matches.load(context.backend, stored)
        sport = SPORTS[stored.sport].on(stored.pitch)
        passes, shots = attempts.passes(match, sport), attempts.shots(match, sport)
        touches = attempts.touches(match, sport) if "threat" in spec.fit else None
        samples.append(Sample(sport, passes, shots, touches=touches))
        for at, seconds in seconds_at_speeds(match).items() if "speeds" in spec.fit else ():
            who = identities[stored.id][stored.players[at].id]
            people[who.id] = stored.players[at], who
            spent[who.id] = seconds + spent.get(who.id, 0)
    pace = paces(spent)
    for at, stored in enumerate(found):
        own = {p: pace[who.id][1] for p, who in identities[stored.id].items() if who.id in pace}
        samples[at] = replace(samples[at], pace=own)

    each = context.mapper(_READING, 1 - _READING)
    fitted = calibrate(
        samples, spec.start, spec.fit, spec.folds, spec.sees_players, each, context.check_wanted
    )
    skipped = dict(fitted.skipped)
    if "speeds" in spec.fit and not pace:
        skipped["speeds"] = f"no outfield player has {LEAST_TRACKED:g} s of continuous tracking"
    if len(skipped) == len(spec.fit):
        causes = ". ".join(f"{part}: {cause}" for part, cause in skipped.items())
        raise InputError(f"match_ids: there is too little to fit; give more matches. {causes}")
    return CalibrateResult(
        **dict(spec),
        **provenance(found),
        params=fitted.fits,
        top_speeds=[TopSpeed.of(*people[who], seen, by) for who, (seen, by) in pace.items()],
        passes=fitted.passes,
        shots=fitted.shots,
        threat=fitted.threat,
        skipped=skipped | fitted.rejected,
    )


JOB_TYPE = JobType(CalibrateSpec, CalibrateResult, _run, CalibrateRequest, _plan)
