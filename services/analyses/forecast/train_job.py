"""The `train` job: one architecture or a search, whose best on validation becomes a forecaster."""

import time
from typing import Literal, Self, get_args

from pydantic import BaseModel, Field, model_validator

from models.domain.types import InputError, Label
from models.forecast import memory, windows
from models.forecast.settings import (
    Architecture,
    Candidate,
    Horizon,
    Hyperparameters,
    Search,
    TrainingSchedule,
    candidate_groups,
    default_epoch,
)
from models.forecast.training import Training
from models.forecast.windows import InputKind
from services.analyses.forecast.forecaster_files import outcome
from services.analyses.forecast.forecasters import WEIGHTS, TrainResult
from services.analyses.forecast.forecasts import READING, read_play, training_matches
from services.jobs.job_type import JobContext, JobType, Plan
from services.matches import matches
from services.matches.match_sets import MatchIds
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span

CHECKPOINT = "training 2"  # Version 0.1.0's were of other networks, so its jobs start again.
CHECKPOINT_SHARE = 0.02  # of the time, at most, goes on saving them


class TrainRequest(TrainingSchedule):
    kind: Literal["train"]
    match_ids: MatchIds
    horizon: Horizon = 32
    architecture: Architecture | None = Field(default=None, description="`default`, if left out")
    inputs: InputKind | None = Field(
        default=None, description="multivariate if players are tracked, if left out"
    )
    settings: Hyperparameters | None = None
    search: Search | None = Field(
        default=None, description="of settings, and of the architectures and inputs not given above"
    )
    same_possession: bool = Field(default=False, description="leave out windows with a turnover")
    name: Label | None = None

    @property
    def architectures(self) -> list[Architecture]:
        search = self.search
        if search and ("architectures" in search.model_fields_set or not self.architecture):
            return search.architectures
        return [self.architecture or "default"]

    @model_validator(mode="after")
    def _one_or_a_search(self) -> Self:
        if self.search and self.settings:
            raise ValueError("settings: a search draws its own; give one or the other")
        if self.search:
            drawn = self.search.draw(self.seed)
            groups = candidate_groups(self.architectures, ["multivariate"], drawn)
            memory.check_networks(groups, self.horizon)
        return self


class TrainSpec(BaseModel):
    match_ids: list[str]
    horizon: int
    same_possession: bool
    races: list[list[Candidate]]  # Stored jobs have the candidate groups under this name.
    schedule: TrainingSchedule
    name: str | None


def _plan(backend: Backend, tenant: str, request: TrainRequest) -> Plan:
    found = training_matches(backend, tenant, request.match_ids)
    players = any(match.players for match in found)
    search = request.search
    inputs = [request.inputs] if request.inputs else None
    architectures = request.architectures
    if search:
        inputs = search.inputs or inputs or list(get_args(InputKind) if players else ())
    inputs = inputs or ["multivariate" if players else "univariate"]
    if "multivariate" in inputs and not players:
        raise InputError('inputs: no match has players; choose "univariate"')
    seconds = sum(match.frames / (match.frame_rate or 1) for match in found)
    schedule = TrainingSchedule(**request.model_dump(include=set(TrainingSchedule.model_fields)))
    if architectures == ["default"] and "epoch_windows" not in request.model_fields_set:
        schedule = schedule.model_copy(update={"epoch_windows": default_epoch(seconds)})
    settings = search.draw(request.seed) if search else request.settings
    spec = TrainSpec(
        match_ids=[match.id for match in found],
        horizon=request.horizon,
        same_possession=request.same_possession,
        races=candidate_groups(architectures, inputs, settings, seconds),
        schedule=schedule,
        name=request.name,
    )
    return Plan(spec, [match.ingest_job for match in found], subject=found[0].sport)


def _train(context: JobContext, training: Training) -> None:
    if saved := context.restore(CHECKPOINT):
        training.restore(chunks.unpack(saved))
    due = 0.0
    for progress in training.run(context.check_wanted):
        context.report(READING + (0.99 - READING) * progress)
        if (began := time.monotonic()) >= due:
            context.checkpoint(CHECKPOINT, chunks.pack(training.save()))
            due = began + (time.monotonic() - began) / CHECKPOINT_SHARE


def _run(context: JobContext, spec: TrainSpec) -> TrainResult:
    found = [matches.for_job(context, match_id) for match_id in spec.match_ids]
    tracking = read_play(context, spec.match_ids)
    split = windows.split(windows.examples(tracking, spec.horizon, spec.same_possession))
    training = Training(split, spec.races, spec.schedule, context.backend.settings.threads)
    _train(context, training)
    fields, weights = outcome(training, spec.match_ids, spec.same_possession)
    context.store([Chunk(WEIGHTS, Span(), chunks.pack(weights))])
    return TrainResult(
        forecaster_id=context.claim.job_id,
        name=spec.name,
        tracking_share=memory.tracking_share(found),
        simulated=any(match.simulated for match in found),
        ball="tracked" if all(match.ball_tracked for match in found) else "reconstructed",
        **fields,
    )


JOB_TYPE = JobType(TrainSpec, TrainResult, _run, TrainRequest, _plan, queue="training")
