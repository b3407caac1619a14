"""Making up for lost workers and lost messages. Any number of processes may sweep at once."""

import logging
from collections import Counter
from contextlib import suppress

from sqlalchemy import delete, exists, func, insert, select, update
from sqlalchemy.exc import DBAPIError

from services.core.logs import fields
from services.core.queues import Queue
from services.jobs import ledger, retention
from services.storage.backend import Backend
from services.storage.database import Now, shrink
from services.storage.tables import jobs, schedules, streams, workers
from services.tenants.limits import OPEN_ITEM
from services.webhooks import outbox

WAKE_UPS = 16

_BATCHES_HAVE_WORK = select(
    exists().where(OPEN_ITEM) | exists().where(schedules.c.next_at <= Now())
)

log = logging.getLogger(__name__)


def _sign_in(backend: Backend) -> None:
    settings = backend.settings
    due = Now() + max(settings.lease_seconds, 3 * settings.sweep_seconds)
    with backend.write() as db:
        if not db.execute(update(workers).filter_by(id=backend.worker).values(due_at=due)).rowcount:
            db.execute(delete(workers).where(workers.c.due_at < Now()))
            db.execute(insert(workers).values(id=backend.worker, due_at=due))


def sign_out(backend: Backend) -> None:
    with suppress(DBAPIError), backend.write() as db:
        db.execute(delete(workers).filter_by(id=backend.worker))


def demand(backend: Backend, queues: list[Queue]) -> Counter[Queue]:
    """Count how many processes each of these queues could keep busy."""
    live = select(jobs.c.queue, func.count()).where(ledger.LIVE, jobs.c.queue.in_(queues))
    with backend.read() as db:
        counts = Counter({row[0]: row[1] for row in db.execute(live.group_by(jobs.c.queue))})
        if "batch" in queues and not counts["batch"] and db.scalar(_BATCHES_HAVE_WORK):
            counts["batch"] = 1
    return counts


def _tend_streams(backend: Backend) -> None:
    with backend.read() as db:
        due = db.execute(select(*streams.c["tenant", "id"]).where(streams.c.due_at <= Now())).all()
    for tenant, stream_id in due:
        from services.live import ending  # It loads the models, which nothing else here needs.

        ending.tend(backend, tenant, stream_id)


def sweep(backend: Backend) -> None:
    try:
        backend.trim_log()
        _sign_in(backend)
        for job_id in ledger.requeue_lost(backend):
            log.warning("a job lost its worker, and is queued again", extra=fields(job_id=job_id))
        waiting = ledger.overdue(backend)
        with backend.read() as db:
            idle = not db.scalar(select(exists().where(ledger.LIVE)))
            if db.scalar(_BATCHES_HAVE_WORK):
                waiting.setdefault("batch", 1)
        for queue, count in waiting.items():
            # While wake-ups wait, every worker is busy and will come to these jobs by itself.
            if backend.broker.backlog(queue) == 0:
                backend.broker.wake(queue, min(count, WAKE_UPS))
        backend.broker.prune()
        outbox.forget_old(backend)
        retention.tidy(backend)
        # Running jobs would wait for the shrinking, and are about to use the space anyway.
        if idle:
            shrink(backend.engine)
        _tend_streams(backend)
    except DBAPIError as error:
        log.warning("the sweep could not reach the database: %s", error.orig)
