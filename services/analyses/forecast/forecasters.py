"""A forecaster is a finished `train` job: its result, and its weights as a chunk."""

from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

import safetensors.numpy
from pydantic import BaseModel, Field
from sqlalchemy import Row, bindparam, select

from models.domain.match import BallSource
from models.domain.types import InputError
from models.forecast.forecaster import Forecaster
from models.forecast.scores import Score
from models.forecast.settings import Architecture, Candidate, Hyperparameters, TrainingSchedule
from models.forecast.training import TrialResult
from models.forecast.windows import InputKind
from models.sports import SportName
from services.core.errors import ConflictError, NotFoundError
from services.jobs import records
from services.jobs.job_type import Result
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.paging import Page, Paging
from services.storage.tables import jobs

WEIGHTS = "weights"


class TrainingData(BaseModel):
    match_ids: list[str]
    same_possession: bool
    split: Literal["match", "block"]
    train: int = Field(description="windows")
    validation: int
    test: int
    test_blocks: int = Field(description="how many blocks the bootstrap draws from")


class ForecasterInfo(Result):
    forecaster_id: str
    name: str | None
    sport: SportName
    horizon: int
    architecture: Architecture
    inputs: InputKind
    settings: Hyperparameters | None
    schedule: TrainingSchedule
    simulated: bool = Field(description="any of its matches is")
    ball: BallSource = Field(description="reconstructed, if any of its matches' is")
    data: TrainingData
    beats_linear: bool = Field(description="on validation; if not, it is never picked by default")
    validation_mse: float
    test: Score
    baselines: list[TrialResult]


class TrainResult(ForecasterInfo):
    kind: Literal["train"] = "train"
    trials: list[TrialResult] = Field(description="every candidate, the chosen one among them")


class Registered(ForecasterInfo):
    created_at: datetime
    outdated: bool = Field(description="a match that it learned from has been changed since")


_TRAINED = (jobs.c.kind == "train") & (jobs.c.status == "succeeded")
_ENTRY: Any = select(jobs.c.result, jobs.c.finished_at, records.OUTDATED).where(_TRAINED)
_IDS = select(jobs.c.id).where(_TRAINED, jobs.c.tenant == bindparam("tenant"))
_ONE = _IDS.where(jobs.c.id == bindparam("id"))
_OF_SPORT = _IDS.where(jobs.c.subject == bindparam("sport")).order_by(*records.LAST_ASKED_FIRST)


def _entry(row: Row[Any]) -> Registered:
    info = ForecasterInfo.model_validate_json(row.result)
    return Registered(**dict(info), created_at=row.finished_at, outdated=row.outdated)


def list_page(
    backend: Backend, tenant: str, paging: Paging, sport: SportName | None
) -> Page[Registered]:
    query = _ENTRY.where(jobs.c.tenant == tenant).order_by(*records.LAST_ASKED_FIRST)
    with backend.read() as db:
        return paging.fetch(db, query.where(jobs.c.subject == sport) if sport else query, _entry)


@lru_cache(maxsize=1024)
def _result(backend: Backend, tenant: str, forecaster_id: str) -> TrainResult:
    """A result never changes, but it can be deleted: check first that it is still there."""
    return TrainResult.model_validate_json(records.result(backend, tenant, forecaster_id))


def get(backend: Backend, tenant: str, forecaster_id: str) -> TrainResult:
    with backend.read() as db:
        found = db.scalar(_ONE, {"tenant": tenant, "id": forecaster_id})
    if found:
        return _result(backend, tenant, forecaster_id)
    try:
        job = records.get(backend, tenant, forecaster_id)
    except NotFoundError:
        raise NotFoundError.of("forecaster", forecaster_id) from None
    if job.kind != "train":
        raise NotFoundError.of("forecaster", forecaster_id)
    raise ConflictError(f"job {job.id} has given no forecaster; its status is {job.status}")


def entry(backend: Backend, tenant: str, forecaster_id: str) -> Registered:
    info = get(backend, tenant, forecaster_id)
    job = records.get(backend, tenant, forecaster_id)
    return Registered(**dict(info), created_at=job.finished_at, outdated=job.outdated)


def of_sport(backend: Backend, tenant: str, sport: SportName) -> list[TrainResult]:
    """Lists the sport's forecasters, with the one asked for last first."""
    with backend.read() as db:
        ids = db.scalars(_OF_SPORT, {"tenant": tenant, "sport": sport}).all()
    return [_result(backend, tenant, forecaster_id) for forecaster_id in ids]


def choose(
    backend: Backend,
    tenant: str,
    forecaster_id: str | None,
    sport: SportName | None,
    horizon: int | None,
    players: bool,
    simulated: bool = False,
) -> TrainResult:
    """Gives the named forecaster if it suits, or the last asked for that beats the baseline."""
    if forecaster_id:
        info = get(backend, tenant, forecaster_id)
        if sport not in (None, info.sport):
            raise InputError(f"forecaster_id: it was trained on {info.sport}, and this is {sport}")
        if horizon not in (None, info.horizon):
            raise InputError(f"horizon: the forecaster's is {info.horizon}; leave it out")
        if info.inputs == "multivariate" and not players:
            advice = 'train one with "inputs": "univariate"'
            raise InputError(f"forecaster_id: it needs players, and none is tracked; {advice}")
        return info
    if sport is None:
        raise InputError("forecaster_id, sport: give one of them")
    suited = [
        info
        for info in of_sport(backend, tenant, sport)
        if horizon in (None, info.horizon)
        and (players or info.inputs == "univariate")
        and (simulated or not info.simulated)
    ]
    if good := [info for info in suited if info.beats_linear]:
        return max(good, key=lambda i: (i.inputs == "multivariate", i.architecture == "default"))
    if suited:
        cause = f"no {sport} forecaster that suits beats linear regression on validation"
        raise InputError(f"forecaster_id: {cause}; name one to use it anyway, or train on more")
    what = f"{sport} forecaster" if players else f"univariate {sport} forecaster"
    what += f" at a horizon of {horizon}" if horizon else ""
    what += "" if simulated else " trained on real matches"
    raise InputError(f"forecaster_id: there is no {what}; POST a train job, or name a forecaster")


@lru_cache(maxsize=32)
def _load(backend: Backend, forecaster_id: str, candidate: Candidate, horizon: int) -> Forecaster:
    with backend.read() as db:
        blobs = chunks.read_blobs(db, forecaster_id, WEIGHTS)
    if not blobs:
        raise NotFoundError.of("forecaster", forecaster_id)
    return Forecaster(candidate, horizon, chunks.unpack(blobs[0]))


def load(backend: Backend, info: ForecasterInfo) -> Forecaster:
    candidate = Candidate(
        architecture=info.architecture, inputs=info.inputs, settings=info.settings
    )
    return _load(backend, info.forecaster_id, candidate, info.horizon)


def weights_file(backend: Backend, info: ForecasterInfo) -> bytes:
    metadata = {"forecaster": ForecasterInfo(**dict(info)).model_dump_json()}
    return safetensors.numpy.save(load(backend, info).weights, metadata)
