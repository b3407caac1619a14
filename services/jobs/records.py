"""Jobs as their owner sees them: status, result, listing, cancelling and deleting."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Row, Select, bindparam, delete, exists, select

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

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


@dataclass(frozen=True)
class Finished:
    """This job has succeeded, so its chunks may be read."""

    id: str
    spec: str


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


@cache
def _finished_query(by_subject: bool, by_id: bool) -> Select[Any]:
    names = ["match_id", "kind", *["subject"] * by_subject, "id" if by_id else "status"]
    query = select(*jobs.c["id", "spec", "status", "error"], OUTDATED)
    query = query.where(*(jobs.c[name] == bindparam(name) for name in names))
    return query.order_by(OUTDATED, jobs.c.finished_at.desc()).limit(1)


def finished(
    backend: Backend, match_id: str, kind: str, subject: str | None, job_id: str | None = None
) -> Finished:
    """Find the match's named job, or else its newest success. An outdated one is refused."""
    wanted = {"match_id": match_id, "kind": kind, "subject": subject, "id": job_id}
    with backend.read() as db:
        query = _finished_query(bool(subject), bool(job_id))
        row = db.execute(query, wanted | {"status": "succeeded"}).first()
    if row is None:
        what = f"{subject} {kind}" if subject else kind
        if job_id:
            raise NotFoundError(f"match {match_id} has no {what} job {job_id[:60]!r}")
        raise NotFoundError(f"match {match_id} has no finished {what} job; POST one to /v1/jobs")
    _require_success(row.id, row)
    if row.outdated:
        raise ConflictError(f"job {row.id} is out of date, as the match has changed; POST it again")
    return Finished(row.id, row.spec)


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
