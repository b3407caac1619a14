"""A tenant's forecaster is a finished `train` job: its result, and its weights as a chunk."""

from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Row, bindparam, select

from models.domain.types import InputError
from models.forecast.forecaster import Forecaster
from models.forecast.settings import Candidate
from models.forecast.training import TrialResult
from models.sports import SportName
from services.analyses.forecast import forecaster_files
from services.analyses.forecast.forecaster_files import ForecasterDescription, shipped
from services.core.errors import ConflictError, NotFoundError
from services.jobs import records
from services.jobs.job_type import Result
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.paging import Page, Paging
from services.storage.tables import jobs

WEIGHTS = "weights"


class ForecasterInfo(ForecasterDescription, Result):
    pass


class TrainResult(ForecasterInfo):
    kind: Literal["train"] = "train"
    trials: list[TrialResult] = Field(description="every candidate, the chosen one among them")
    tracking_share: float = Field(default=1, description="of each match; under 1 to fit in memory")


class Registered(ForecasterInfo):
    created_at: datetime | None = Field(description="null for one that ships with offball")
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


def describe(backend: Backend, tenant: str, forecaster_id: str) -> ForecasterDescription:
    """Finds a shipped forecaster, or one of the tenant's."""
    if forecaster_id in shipped():
        return shipped()[forecaster_id][0]
    return get(backend, tenant, forecaster_id)


def get(backend: Backend, tenant: str, forecaster_id: str) -> TrainResult:
    if forecaster_id in shipped():
        raise ConflictError(f"forecaster {forecaster_id} ships with offball, and has no train job")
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
    if forecaster_id in shipped():
        return Registered(**dict(shipped()[forecaster_id][0]), created_at=None, outdated=False)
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
) -> ForecasterDescription:
    """Gives the named one, or the tenant's latest that beats the baseline, or a shipped one."""
    if forecaster_id:
        named = describe(backend, tenant, forecaster_id)
        named.check_suits(sport, horizon, players)
        return named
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
    if ready := forecaster_files.shipped_for(sport, horizon, players):
        return ready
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


def load(backend: Backend, info: ForecasterDescription) -> Forecaster:
    if info.forecaster_id in shipped():
        return shipped()[info.forecaster_id][1]
    return _load(backend, info.forecaster_id, info.candidate, info.horizon)


def weights_file(backend: Backend, info: ForecasterDescription) -> bytes:
    # Fields added since it was trained are left out, so that its file never changes.
    described = ForecasterInfo(**dict(info)).model_dump_json(exclude_unset=True)
    return forecaster_files.to_bytes(described, load(backend, info).weights)
