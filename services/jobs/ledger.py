"""Every change in a job's state, each one guarded statement. The database is the only truth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Update,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from services.core import logs
from services.core.errors import BusyError
from services.core.queues import Queue
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.tables import (
    attempts,
    checkpoints,
    chunks,
    job_inputs,
    jobs,
    matches,
    uploads,
)
from services.webhooks.events import JobEnd, announce

MAX_ATTEMPTS = 3
STAGED = "staged"  # A row with this status holds an upload that has not yet been accepted.

LIVE = jobs.c.status.in_(["queued", "running"])


@dataclass(frozen=True)
class Claim:
    """A claim is a worker's right to one attempt at a job."""

    job_id: str
    attempt: int
    tenant: str
    kind: str
    match_id: str | None
    spec: str
    queue: Queue
    request_id: str | None

    @property
    def current(self) -> ColumnElement[bool]:
        mine = (jobs.c.id == self.job_id) & (jobs.c.attempt == self.attempt)
        return mine & (jobs.c.status == "running")


_CLAIMED = jobs.c["id", "attempt", "tenant", "kind", "match_id", "spec", "queue", "request_id"]


def add(backend: Backend, db: Connection, *, staged: bool = False, **job: Any) -> None:
    """Insert a job, or make a staged row one. The caller must wake its queue after committing."""
    due = Now() + backend.settings.sweep_seconds
    request_id = logs.context.get().get("request_id")
    row = {"status": "queued", "created_at": Now(), "due_at": due, "request_id": request_id}
    row = {"asked_at": Now()} | job | row
    if not staged:
        db.execute(insert(jobs).values(row))
    elif not db.execute(update(jobs).filter_by(id=job["id"], status=STAGED).values(row)).rowcount:
        raise BusyError("the upload took too long to store; send it again", 1)


def wake_for(backend: Backend, job_id: str) -> None:
    with backend.read() as db:
        queue = db.scalar(select(jobs.c.queue).filter_by(id=job_id, status="queued"))
    if queue:
        backend.broker.wake(queue)


def add_inputs(db: Connection, job_id: str, inputs: list[str]) -> None:
    """Record what a job reads, and the state of each match that those results came from."""
    found = db.execute(select(*jobs.c["id", "kind", "match_id"]).where(jobs.c.id.in_(inputs))).all()
    sources = {row.id: row.match_id if row.kind == "ingest" else None for row in found}
    if derived := [row.id for row in found if row.match_id and row.kind != "ingest"]:
        theirs = select(*job_inputs.c["input_id", "match_id"]).where(
            job_inputs.c.job_id.in_(derived), job_inputs.c.match_id.is_not(None)
        )
        sources |= {row.input_id: row.match_id for row in db.execute(theirs)}
    if rows := [{"job_id": job_id, "input_id": i, "match_id": m} for i, m in sources.items()]:
        db.execute(insert(job_inputs), rows)


def matches_read(backend: Backend, job_id: str) -> int:
    count = select(func.count(job_inputs.c.match_id)).where(job_inputs.c.job_id == job_id)
    with backend.read() as db:
        return db.execute(count).scalar_one()


def _claim(backend: Backend, which: Any) -> Claim | None:
    lease = Now() + backend.settings.lease_seconds
    with backend.write() as db:
        row = db.execute(
            update(jobs)
            .where(jobs.c.id == which, jobs.c.status == "queued")
            .values(status="running", attempt=jobs.c.attempt + 1, due_at=lease, started_at=Now())
            .returning(*_CLAIMED)
        ).first()
        if row:
            db.execute(insert(attempts), {"job_id": row.id, "attempt": row.attempt})
    return Claim(*row) if row else None


def _turns() -> Any:
    """Select the tenants with a job waiting, by fewest jobs running and then longest unserved."""
    other = jobs.alias()
    theirs = (other.c.tenant == jobs.c.tenant) & (other.c.queue == bindparam("queue"))
    running = select(func.count()).where(theirs, other.c.status == "running").scalar_subquery()
    served = select(func.max(other.c.started_at)).where(theirs).scalar_subquery()
    return (
        select(jobs.c.tenant)
        .where(jobs.c.status == "queued", jobs.c.queue == bindparam("queue"))
        .group_by(jobs.c.tenant)
        .order_by(running, func.coalesce(served, 0))
    )


_TURNS = _turns()
_OTHER = jobs.alias()


def waiting_tenants(backend: Backend, queue: Queue) -> list[str]:
    with backend.read() as db:
        return list(db.scalars(_TURNS, {"queue": queue}))


def claim_next(backend: Backend, queue: Queue) -> Claim | None:
    """Claim the oldest job of the tenant whose turn it is."""
    for tenant in waiting_tenants(backend, queue):
        oldest = (
            select(_OTHER.c.id)
            .filter_by(status="queued", queue=queue, tenant=tenant)
            .order_by(_OTHER.c.created_at)
            .limit(1)
            .with_for_update(skip_locked=True, key_share=True)
        )
        if claimed := _claim(backend, oldest.scalar_subquery()):
            return claimed
    return None


def renew(backend: Backend, claim: Claim, progress: float) -> bool:
    """Extend the lease, or return False if the job was cancelled, deleted or given to another."""
    lease = Now() + backend.settings.lease_seconds
    with backend.write() as db:
        renewal = update(jobs).where(claim.current).values(due_at=lease, progress=progress)
        return bool(db.execute(renewal).rowcount)


def _finish(db: Connection, change: Update) -> list[str]:
    """Apply a change that ends jobs, queue their webhooks, and return their ids."""
    ended = db.execute(change.returning(*jobs.c[("tenant", *JobEnd.model_fields)])).all()
    for tenant in {job.tenant for job in ended}:
        announce(db, tenant, (JobEnd.model_validate(job) for job in ended if job.tenant == tenant))
    return [job.id for job in ended]


def lock_match(db: Connection, match_id: str, to_change: bool = True) -> None:
    """Lock a match before any of its jobs. Writers that differ in this order can deadlock."""
    shared = not to_change
    db.execute(
        select(matches.c.id).filter_by(id=match_id).with_for_update(read=shared, key_share=shared)
    )


def commit(
    backend: Backend, claim: Claim, result: str, effects: list[Callable[[Connection], Any]]
) -> bool:
    """Make the attempt's chunks and effects visible, all at once and only if it is current."""
    done = {"status": "succeeded", "progress": 1, "due_at": None, "finished_at": Now()}
    stored = select(func.coalesce(func.sum(func.length(chunks.c.data)), 0))
    size = (
        jobs.c.bytes + len(result) + stored.where(chunks.c.job_id == claim.job_id).scalar_subquery()
    )
    finish = update(jobs).where(claim.current).values(**done, result=result, bytes=size)
    with backend.write() as db:
        if claim.match_id and effects:
            lock_match(db, claim.match_id, to_change=claim.kind == "ingest")
        if not _finish(db, finish):
            return False
        db.execute(delete(checkpoints).where(checkpoints.c.job_id == claim.job_id))
        for effect in effects:
            effect(db)
    return True


def end(db: Connection, which: ColumnElement[bool], status: str, error: str | None = None) -> int:
    """Fail or cancel live jobs, and free all that they had stored."""
    ended = _finish(
        db,
        update(jobs)
        .where(which, LIVE)
        .values(status=status, error=error, fingerprint=None, due_at=None, finished_at=Now())
        .values(bytes=0),
    )
    for table in (attempts, uploads, checkpoints) if ended else ():
        db.execute(delete(table).where(table.c.job_id.in_(ended)))
    return len(ended)


def cancel_readers(db: Connection, match_id: str) -> None:
    """Cancel the live jobs that were planned on a match before it changed."""
    readers = select(job_inputs.c.job_id).where(job_inputs.c.match_id == match_id)
    end(db, jobs.c.id.in_(readers), "cancelled", f"match {match_id} was changed or deleted")


def cancel_all_on(db: Connection, match_id: str) -> None:
    """Cancel every live job that needs a match, before the match is deleted."""
    lock_match(db, match_id)
    cancel_readers(db, match_id)
    end(db, jobs.c.match_id == match_id, "cancelled", f"match {match_id} was deleted")


def drop_reports(db: Connection, match_id: str) -> None:
    """Delete the reports on a deleted match that have no other match left."""
    on_it = select(job_inputs.c.job_id).where(job_inputs.c.match_id == match_id)
    left = select(job_inputs.c.job_id).join(matches, matches.c.id == job_inputs.c.match_id)
    orphaned = ~left.where(job_inputs.c.job_id == jobs.c.id).exists()
    db.execute(delete(jobs).where(jobs.c.kind == "report", jobs.c.id.in_(on_it), orphaned))


def _requeue(db: Connection, which: ColumnElement[bool], losses: int) -> list[str]:
    requeued = db.scalars(
        update(jobs)
        .where(which)
        .values(status="queued", progress=0, losses=jobs.c.losses + losses, due_at=Now())
        .returning(jobs.c.id)
    ).all()
    db.execute(delete(attempts).where(attempts.c.job_id.in_(requeued)))
    return list(requeued)


def release(backend: Backend, claim: Claim, queue: Queue | None = None) -> None:
    """Hand a job back through no fault of its own, so that the attempt is not held against it."""
    with backend.write() as db:
        if queue:
            db.execute(update(jobs).where(claim.current).values(queue=queue))
        _requeue(db, claim.current, losses=0)


def requeue_lost(backend: Backend) -> list[str]:
    """Jobs whose lease ran out go back in the queue, or fail if it keeps happening."""
    lost = (jobs.c.status == "running") & (jobs.c.due_at < Now())
    with backend.read() as db:
        if db.scalar(select(jobs.c.id).where(lost).limit(1)) is None:
            return []
    cause = (
        f"the worker was lost in each of {MAX_ATTEMPTS} attempts. "
        "It may have run out of memory or disk; its log says more"
    )
    with backend.write() as db:
        end(db, lost & (jobs.c.losses >= MAX_ATTEMPTS - 1), "failed", cause)
        return _requeue(db, lost & (jobs.c.losses < MAX_ATTEMPTS - 1), losses=1)


def overdue(backend: Backend) -> dict[Queue, int]:
    """Count each queue's jobs that have waited so long that their wake-up may be lost."""
    late = select(jobs.c.queue, func.count()).where(
        jobs.c.status == "queued", jobs.c.due_at <= Now()
    )
    with backend.read() as db:
        return {row[0]: row[1] for row in db.execute(late.group_by(jobs.c.queue))}
