"""Frees what changed matches and killed processes have left behind. Any process may do so."""

import logging
import time
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from services.core.logs import fields
from services.jobs import ledger, scratch
from services.jobs.records import OUTDATED
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.tables import attempts, job_inputs, jobs, matches

PAUSE_SECONDS = 600  # This passes between rounds that leave nothing to free.
_MOST_JOBS = 200
_MOST_SECONDS = 0.5  # The sweep has other work, so a round stops after this long.
_DAY = 86_400

_due = WeakKeyDictionary[Backend, float]()

log = logging.getLogger(__name__)


def _changed_since(match_id: ColumnElement[Any], days: float) -> ColumnElement[bool]:
    """This holds if the match was read anew after the job had ended, and that long ago."""
    later = jobs.alias()
    anew = exists().where(
        later.c.match_id == match_id,
        later.c.kind == "ingest",
        later.c.status == "succeeded",
        later.c.finished_at > jobs.c.finished_at,
        later.c.finished_at <= Now() - days * _DAY,
    )
    return anew.correlate_except(later)


def _outdated_for(days: float) -> ColumnElement[bool]:
    """Forecasters and parameter sets are left out, as they can still be used."""
    on_changed = exists().where(
        job_inputs.c.job_id == jobs.c.id, _changed_since(job_inputs.c.match_id, days)
    )
    # Both tests are made, so that a clock that is set back cannot expire a current result.
    return OUTDATED & on_changed & (jobs.c.match_id.is_not(None) | (jobs.c.kind == "report"))


def _replaced_for(days: float) -> ColumnElement[bool]:
    current = exists().where(matches.c.id == jobs.c.match_id, matches.c.ingest_job == jobs.c.id)
    return (jobs.c.kind == "ingest") & ~current & _changed_since(jobs.c.match_id, days)


def _drop_arrays(db: Connection, job_id: str) -> None:
    db.execute(update(jobs).filter_by(id=job_id).values(bytes=func.length(jobs.c.result)))
    db.execute(delete(attempts).filter_by(job_id=job_id))


def _drop_job(db: Connection, job_id: str) -> None:
    db.execute(delete(jobs).filter_by(id=job_id))


def free_expired(backend: Backend) -> bool:
    """Free some of what has expired, and say whether that was all of it."""
    settings = backend.settings
    succeeded = jobs.c.status == "succeeded"
    has_arrays = jobs.c.match_id.is_not(None) & exists().where(attempts.c.job_id == jobs.c.id)
    rules = [
        ((jobs.c.status == ledger.STAGED) & (jobs.c.due_at < Now()), _drop_job),
        (succeeded & has_arrays & _outdated_for(settings.outdated_days), _drop_arrays),
    ]
    if (days := settings.retention_days) is not None:
        rules.append((succeeded & (_outdated_for(days) | _replaced_for(days)), _drop_job))
    for expired, drop in rules:
        with backend.read() as db:
            found = db.scalars(select(jobs.c.id).where(expired).limit(_MOST_JOBS)).all()
        deadline = time.monotonic() + _MOST_SECONDS
        for count, job_id in enumerate(found, 1):
            with backend.write() as db:
                if db.scalar(select(jobs.c.id).where(jobs.c.id == job_id, expired)):
                    drop(db, job_id)
            log.info("freed what a job had stored", extra=fields(job_id=job_id))
            if count == _MOST_JOBS or time.monotonic() > deadline:
                return False
    return True


def tidy(backend: Backend) -> None:
    """The sweep calls this each time, and it does nothing until a round is due."""
    if time.monotonic() < _due.get(backend, 0):
        return
    _due[backend] = time.monotonic() + PAUSE_SECONDS
    scratch.clear_abandoned()
    if not free_expired(backend):
        _due[backend] = 0
