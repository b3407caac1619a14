"""Batches that start by themselves, at the times that a cron expression names."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, Field, ValidationError, field_validator
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from models.domain.types import InputError, Label, Schema
from services.batches import store
from services.batches.store import NewBatch
from services.core import logs
from services.core.errors import BusyError, ConflictError, NotFoundError, StorageError, describe
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.paging import Page, Paging
from services.storage.tables import batch_items, batches, schedules
from services.tenants.limits import OPEN_ITEM
from services.webhooks.events import ScheduleEnd, announce

MAX_SCHEDULES = 100  # The limit is for each tenant.
KEPT_BATCHES = 100  # The limit is for each schedule.

log = logging.getLogger(__name__)


class Timetable(BaseModel):
    cron: Label = Field(examples=["0 3 * * *"])
    timezone: ZoneInfo = Field(default=ZoneInfo("UTC"), examples=["Europe/Berlin"])
    paused: bool = False

    def _first_at(self, clock: datetime) -> datetime:
        """Give the first moment at which the zone's clocks read this time, or have skipped it."""
        time = clock.replace(tzinfo=self.timezone, fold=0)
        while datetime.fromtimestamp(time.timestamp(), self.timezone) != time:
            time += timedelta(minutes=1)
        return time

    def _times(self, start: datetime) -> Iterator[datetime]:
        minute, hour = self.cron.split()[-5:-3]
        if minute.startswith("*") or hour.startswith("*"):
            return CronSim(self.cron, start)
        # cronsim keeps a fixed time from firing twice, or not at all, only with five fields.
        return map(self._first_at, CronSim(self.cron, start.replace(tzinfo=None)))

    def after(self, moment: float) -> float | None:
        times = self._times(datetime.fromtimestamp(moment, self.timezone))
        # In the hour that comes twice when the clocks go back, the first may already be past.
        coming = (time.timestamp() for time in times if time.timestamp() > moment)
        return None if self.paused else next(coming, None)


class NewSchedule(Timetable, Schema):
    batch: NewBatch

    @field_validator("cron")
    @classmethod
    def _comes_round(cls, cron: str) -> str:
        try:
            next(CronSim(cron, datetime.now()))
        except (CronSimError, StopIteration) as error:
            raise ValueError(str(error) or "names no time to come") from error
        return cron


class _Stored(Timetable):
    batch: dict[str, Any]


class Schedule(_Stored):
    id: str
    next_at: datetime | None = Field(description="null while it is paused")
    last_batch_id: str | None
    error: str | None = Field(description="why it started no batch when it last fired")
    created_at: datetime


_LAST = (
    select(batches.c.id)
    .where(batches.c.tenant == schedules.c.tenant, batches.c.schedule_id == schedules.c.id)
    .order_by(batches.c.created_at.desc())
    .limit(1)
)
_SCHEDULES = select(schedules, _LAST.scalar_subquery().label("last_batch_id"))


def _schedule(row: Row[Any]) -> Schedule:
    return Schedule(**row._asdict(), **dict(_Stored.model_validate_json(row.request)))


def get(backend: Backend, tenant: str, schedule_id: str) -> Schedule:
    own = _SCHEDULES.where(schedules.c.id == schedule_id, schedules.c.tenant == tenant)
    with backend.read() as db:
        if row := db.execute(own).first():
            return _schedule(row)
    raise NotFoundError.of("schedule", schedule_id)


def list_page(backend: Backend, tenant: str, paging: Paging) -> Page[Schedule]:
    own = _SCHEDULES.where(schedules.c.tenant == tenant).order_by(schedules.c.created_at.desc())
    with backend.read() as db:
        return paging.fetch(db, own, _schedule)


def _columns(db: Connection, new: NewSchedule) -> dict[str, Any]:
    now = db.execute(select(Now())).scalar_one()
    return {"request": new.model_dump_json(), "next_at": new.after(now), "error": None}


def create(backend: Backend, tenant: str, new: NewSchedule) -> Schedule:
    row = {"id": (schedule_id := new_id()), "tenant": tenant, "created_at": Now()}
    with backend.write() as db:
        count = db.execute(select(func.count()).where(schedules.c.tenant == tenant)).scalar_one()
        if count >= MAX_SCHEDULES:
            raise ConflictError(f"a tenant may have {MAX_SCHEDULES} schedules; delete one first")
        db.execute(insert(schedules).values(**row, **_columns(db, new)))
    return get(backend, tenant, schedule_id)


def replace(backend: Backend, tenant: str, schedule_id: str, new: NewSchedule) -> Schedule:
    with backend.write() as db:
        own = update(schedules).filter_by(id=schedule_id, tenant=tenant)
        db.execute(own.values(**_columns(db, new)))
    return get(backend, tenant, schedule_id)


def remove(backend: Backend, tenant: str, schedule_id: str) -> None:
    with backend.write() as db:
        if not db.execute(delete(schedules).filter_by(id=schedule_id, tenant=tenant)).rowcount:
            raise NotFoundError.of("schedule", schedule_id)


def _forget_old_batches(db: Connection, row: Row[Any]) -> None:
    own = select(batches.c.id).filter_by(tenant=row.tenant, schedule_id=row.id)
    old = own.order_by(batches.c.created_at.desc()).offset(KEPT_BATCHES)
    running = select(batch_items.c.batch_id).where(OPEN_ITEM)
    db.execute(delete(batches).where(batches.c.id.in_(old), batches.c.id.not_in(running)))


def _fire(backend: Backend, row: Row[Any]) -> None:
    """Moving `next_at` on and adding the batch are one transaction, which one process wins."""
    stored = _Stored.model_validate_json(row.request)
    this = update(schedules).filter_by(id=row.id)
    # Count from now, not from the time that was missed, so that downtime is caught up once.
    move_on = this.filter_by(next_at=row.next_at).values(next_at=stored.after(row.now), error=None)
    with logs.about(schedule_id=row.id, tenant=row.tenant), backend.write() as db:
        if not db.execute(move_on).rowcount:
            return
        try:
            batch_id = store.add(backend, db, row.tenant, NewBatch(**stored.batch), row.id)
        except (ValidationError, InputError, BusyError, StorageError) as error:
            cause = describe(error) if isinstance(error, ValidationError) else str(error)
            db.execute(this.values(error=cause))
            firing = ScheduleEnd(id=row.id, status="failed", batch_id=None, error=cause)
            announce(db, row.tenant, [firing])
            log.warning("a schedule started no batch", extra=logs.fields(error=cause))
        else:
            _forget_old_batches(db, row)
            log.info("a schedule started a batch", extra=logs.fields(batch_id=batch_id))


_DUE = select(schedules, Now().label("now")).where(schedules.c.next_at <= Now())


def fire_due(backend: Backend) -> None:
    with backend.read() as db:
        due = db.execute(_DUE).all()
    for row in due:
        _fire(backend, row)
