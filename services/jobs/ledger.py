"""Every change in a job's state, each one guarded statement. The database is the only truth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, insert, select, update

from services.backend import Backend
from services.storage.database import Now
from services.storage.tables import attempts, jobs, uploads

MAX_ATTEMPTS = 3
MAX_BACKOFF = 32  # sweeps between two publishes of a job that still waits

LIVE = jobs.c.status.in_(["queued", "running"])


@dataclass(frozen=True)
class Claim:
    """A worker's right to one attempt at a job."""

    job_id: str
    attempt: int
    tenant: str
    kind: str
    match_id: str | None
    spec: str

    @property
    def current(self) -> ColumnElement[bool]:
        mine = (jobs.c.id == self.job_id) & (jobs.c.attempt == self.attempt)
        return mine & (jobs.c.status == "running")


def add(backend: Backend, db: Connection, **job: str | None) -> None:
    """Publish the job once this has been committed."""
    due = Now() + backend.settings.sweep_seconds
    db.execute(insert(jobs).values(**job, status="queued", created_at=Now(), due_at=due))


def claim(backend: Backend, job_id: str) -> Claim | None:
    """None if the job is not waiting, as when its message comes twice."""
    lease = Now() + backend.settings.lease_seconds
    with backend.write() as db:
        row = db.execute(
            update(jobs)
            .where(jobs.c.id == job_id, jobs.c.status == "queued")
            .values(status="running", attempt=jobs.c.attempt + 1, due_at=lease, started_at=Now())
            .returning(*jobs.c["id", "attempt", "tenant", "kind", "match_id", "spec"])
        ).first()
        if row:
            db.execute(insert(attempts).values(job_id=job_id, attempt=row.attempt))
    return Claim(*row) if row else None


def renew(backend: Backend, claim: Claim, progress: float) -> bool:
    """False once the job has been cancelled, deleted or given to another worker."""
    lease = Now() + backend.settings.lease_seconds
    with backend.write() as db:
        renewal = update(jobs).where(claim.current).values(due_at=lease, progress=progress)
        return bool(db.execute(renewal).rowcount)


def commit(
    backend: Backend, claim: Claim, result: str, effects: list[Callable[[Connection], Any]]
) -> bool:
    """Make the attempt's chunks and effects visible, all at once and only if it is current."""
    done = {"status": "succeeded", "progress": 1, "due_at": None, "finished_at": Now()}
    with backend.write() as db:
        if not db.execute(update(jobs).where(claim.current).values(**done, result=result)).rowcount:
            return False
        for effect in effects:
            effect(db)
    return True


def end(db: Connection, which: ColumnElement[bool], status: str, error: str | None = None) -> int:
    """Fail or cancel live jobs, and free all that they had stored."""
    ended = db.scalars(
        update(jobs)
        .where(which, LIVE)
        .values(status=status, error=error, fingerprint=None, due_at=None, finished_at=Now())
        .returning(jobs.c.id)
    ).all()
    for table in (attempts, uploads) if ended else ():
        db.execute(delete(table).where(table.c.job_id.in_(ended)))
    return len(ended)


def requeue_lost(backend: Backend) -> None:
    """Jobs whose lease ran out go back in the queue, or fail if it keeps happening."""
    lost = (jobs.c.status == "running") & (jobs.c.due_at < Now())
    with backend.read() as db:
        if db.scalar(select(jobs.c.id).where(lost).limit(1)) is None:
            return
    cause = (
        f"the worker was lost in each of {MAX_ATTEMPTS} attempts. "
        "It may have run out of memory or disk; its log says more"
    )
    with backend.write() as db:
        end(db, lost & (jobs.c.attempt >= MAX_ATTEMPTS), "failed", cause)
        requeued = db.scalars(
            update(jobs)
            .where(lost, jobs.c.attempt < MAX_ATTEMPTS)
            .values(status="queued", progress=0, publishes=0, due_at=Now())
            .returning(jobs.c.id)
        ).all()
        db.execute(delete(attempts).where(attempts.c.job_id.in_(requeued)))


def take_unpublished(backend: Backend) -> list[str]:
    """Jobs that have waited long enough for their message to be thought lost, oldest first."""
    doubling = {count: 2 ** (count + 1) for count in range(MAX_BACKOFF.bit_length() - 1)}
    sweeps = case(doubling, value=jobs.c.publishes, else_=MAX_BACKOFF)
    due = Now() + sweeps * backend.settings.sweep_seconds
    with backend.write() as db:
        rows = db.execute(
            update(jobs)
            .where(jobs.c.status == "queued", jobs.c.due_at <= Now())
            .values(publishes=jobs.c.publishes + 1, due_at=due)
            .returning(jobs.c.created_at, jobs.c.id)
        )
        return [job_id for _, job_id in sorted(map(tuple, rows))]
