"""Jobs as their owner sees them: status, result, listing, cancelling and deleting."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal

import orjson
from pydantic import BaseModel, Field, field_validator
from sqlalchemy import Row, Select, bindparam, delete, exists, or_, select

from services.core.choices import RequestChoices
from services.core.errors import ConflictError, NotFoundError
from services.jobs import ledger
from services.storage.backend import Backend
from services.storage.paging import Page, Paging
from services.storage.tables import job_inputs, jobs, matches

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Job(BaseModel, from_attributes=True):
    id: str
    kind: str
    match_id: str | None
    subject: str | None = Field(description="what it is about, such as a map's model")
    status: Status
    progress: float = Field(description="from 0 to 1")
    error: str | None
    outdated: bool = Field(description="a match that it read has since been changed or deleted")
    attempt: int = Field(description="how many times a worker has started it")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    asked_at: datetime = Field(description="the result asked for last is the current one")
    choices: RequestChoices

    @field_validator("choices", mode="before")
    @classmethod
    def _parse_stored(cls, choices: Any) -> Any:
        return orjson.loads(choices) if isinstance(choices, str) else choices

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


@dataclass(frozen=True)
class Finished:
    """This job has succeeded, so its chunks may be read."""

    id: str
    spec: str
    kind: str
    choices: RequestChoices

    @classmethod
    def of(cls, row: Row[Any]) -> "Finished":
        return cls(row.id, row.spec, row.kind, row.choices and orjson.loads(row.choices))


# The steps of one batch were asked for together, and finish in their order.
LAST_ASKED_FIRST = (jobs.c.asked_at.desc(), jobs.c.finished_at.desc(), jobs.c.id)
_UNCHANGED = exists().where(
    matches.c.id == job_inputs.c.match_id, matches.c.ingest_job == job_inputs.c.input_id
)
OUTDATED = (
    exists()
    .where(job_inputs.c.job_id == jobs.c.id, job_inputs.c.match_id.is_not(None), ~_UNCHANGED)
    .correlate(jobs)
    .label("outdated")
)
_JOB = select(*(jobs.c[name] for name in Job.model_fields if name != "outdated"), OUTDATED)


def _own(backend: Backend, query: Select[Any], tenant: str, job_id: str) -> Row[Any]:
    with backend.read() as db:
        row = db.execute(query.where(jobs.c.id == job_id, jobs.c.tenant == tenant)).first()
    if row is None:
        raise NotFoundError.of("job", job_id)
    return row


def get(backend: Backend, tenant: str, job_id: str) -> Job:
    return Job.model_validate(_own(backend, _JOB, tenant, job_id))


def with_fingerprint(backend: Backend, fingerprint: str) -> Job | None:
    with backend.read() as db:
        row = db.execute(_JOB.where(jobs.c.fingerprint == fingerprint)).first()
    return Job.model_validate(row) if row else None


def list_page(backend: Backend, tenant: str, paging: Paging, **equal: str | None) -> Page[Job]:
    """List the newest first. `equal` filters by column."""
    query = _JOB.where(jobs.c.tenant == tenant).order_by(jobs.c.created_at.desc(), jobs.c.id)
    with backend.read() as db:
        return paging.fetch(db, query, Job.model_validate, **equal)


def _require_success(job_id: str, row: Row[Any]) -> None:
    if row.status != "succeeded":
        cause = f": {row.error}" if row.error else ""
        raise ConflictError(f"job {job_id} has no result; its status is {row.status}{cause}")


def result(backend: Backend, tenant: str, job_id: str) -> str:
    """Return the result of a job that has succeeded, as JSON."""
    row = _own(backend, select(jobs.c.status, jobs.c.error, jobs.c.result), tenant, job_id)
    _require_success(job_id, row)
    return str(row.result)


_RESULTS = select(*jobs.c["id", "spec", "kind", "choices", "match_id", "status", "error"], OUTDATED)


def _kinds(kind: str | tuple[str, ...]) -> tuple[str, ...]:
    return (kind,) if isinstance(kind, str) else kind


@cache
def _finished_query(kinds: tuple[str, ...], by_subject: bool, by_id: bool) -> Select[Any]:
    names = ["match_id", *["subject"] * by_subject, "id" if by_id else "status"]
    query = _RESULTS.where(*(jobs.c[name] == bindparam(name) for name in names))
    query = query.where(or_(*(jobs.c.kind == kind for kind in kinds)))
    return query.order_by(OUTDATED, *LAST_ASKED_FIRST).limit(1)


def finished(
    backend: Backend,
    match_id: str,
    kind: str | tuple[str, ...],
    subject: str | None,
    job_id: str | None = None,
) -> Finished:
    """Find the named job, or else the success asked for last. An outdated one is refused."""
    wanted = {"match_id": match_id, "subject": subject, "id": job_id}
    with backend.read() as db:
        query = _finished_query(_kinds(kind), bool(subject), bool(job_id))
        row = db.execute(query, wanted | {"status": "succeeded"}).first()
    if row is None:
        what = f"{subject or ''} {_kinds(kind)[0]}".strip()
        if job_id:
            raise NotFoundError(f"match {match_id} has no {what} job {job_id[:60]!r}")
        raise NotFoundError(f"match {match_id} has no finished {what} job; POST one to /v1/jobs")
    _require_success(row.id, row)
    if row.outdated:
        raise ConflictError(f"job {row.id} is out of date, as the match has changed; POST it again")
    return Finished.of(row)


def current_of(
    backend: Backend, match_ids: Sequence[str], kind: str | tuple[str, ...]
) -> dict[str, Finished]:
    """Give the current job of each match that has one which is not outdated."""
    query = _RESULTS.where(
        jobs.c.match_id.in_(match_ids), jobs.c.kind.in_(_kinds(kind)), jobs.c.status == "succeeded"
    )
    with backend.read() as db:
        rows = db.execute(query.order_by(*LAST_ASKED_FIRST)).all()
    return {row.match_id: Finished.of(row) for row in reversed(rows) if not row.outdated}


def cancel(backend: Backend, tenant: str, job_id: str) -> Job:
    """Cancel a live job. One that has ended is refused, and keeps its result."""
    with backend.write() as db:
        cancelled = ledger.end(db, (jobs.c.id == job_id) & (jobs.c.tenant == tenant), "cancelled")
    job = get(backend, tenant, job_id)
    if not cancelled:
        raise ConflictError(f"job {job_id} has already ended; its status is {job.status}")
    return job


def dismiss(backend: Backend, tenant: str, job_id: str) -> Job | None:
    """Cancel a live job and return it, or delete an ended one with its result."""
    job = get(backend, tenant, job_id)
    if not job.ended:
        with backend.write() as db:
            ledger.end(db, jobs.c.id == job_id, "cancelled")
        # If it has just finished, the caller meant to cancel, not to delete.
        return get(backend, tenant, job_id)
    with backend.write() as db:
        if db.scalar(select(matches.c.id).filter_by(id=job.match_id, ingest_job=job_id)):
            path = f"/v1/matches/{job.match_id}"
            raise ConflictError(f"this job's result is the match; DELETE {path}")
        db.execute(delete(jobs).where(jobs.c.id == job_id))
        unread = delete(matches).filter_by(id=job.match_id, ingest_job=None)
        db.execute(unread.where(~exists().where(jobs.c.match_id == job.match_id)))
    return None
